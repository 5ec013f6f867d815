from . import staleness as staleness
from . import topic_names as topic_names
from . import training as training
from . import tuning as tuning
