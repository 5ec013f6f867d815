from . import bigartm as bigartm
from . import inference as inference
from . import native_engine as native_engine
