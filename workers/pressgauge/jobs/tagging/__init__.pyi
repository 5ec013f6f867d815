from . import incremental as incremental
from . import retag as retag
