from . import detection as detection
from . import evaluation as evaluation
from . import negative_topics as negative_topics
from . import queries as queries
from . import term_labels as term_labels
