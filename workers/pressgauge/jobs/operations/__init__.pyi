from . import backups as backups
from . import connections as connections
from . import demo as demo
from . import diagnostics as diagnostics
from . import kibana as kibana
from . import removal as removal
from . import servers as servers
from . import users as users
