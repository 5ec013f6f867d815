from . import file_detection as file_detection
from . import labels as labels
from . import queries as queries
from . import tagging as tagging
from . import training as training
from . import versions as versions
