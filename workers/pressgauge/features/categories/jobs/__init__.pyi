from . import file_classification as file_classification
from . import queries as queries
from . import sections as sections
from . import tagging as tagging
from . import training as training
