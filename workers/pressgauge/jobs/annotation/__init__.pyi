from . import accuracy as accuracy
from . import article_labels as article_labels
from . import label_import as label_import
from . import label_sheets as label_sheets
from . import rating_queue as rating_queue
from . import rating_sheets as rating_sheets
