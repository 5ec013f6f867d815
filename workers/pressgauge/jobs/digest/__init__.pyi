from . import alerts as alerts
from . import changes as changes
from . import composing as composing
from . import gaps as gaps
from . import notifications as notifications
from . import window as window
