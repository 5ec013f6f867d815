from . import aggregates as aggregates
from . import deferred_encoding as deferred_encoding
from . import scorers as scorers
from . import versions as versions
