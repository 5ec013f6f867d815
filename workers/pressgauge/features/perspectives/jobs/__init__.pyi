from . import domains as domains
from . import input_files as input_files
from . import lexicon_review as lexicon_review
from . import queries as queries
from . import tagging as tagging
from . import training as training
