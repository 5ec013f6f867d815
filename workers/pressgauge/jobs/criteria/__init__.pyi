from . import classes as classes
from . import definitions as definitions
from . import opinions as opinions
from . import pending_changes as pending_changes
from . import preview as preview
from . import ratings as ratings
from . import training_sets as training_sets
from . import weighing as weighing
