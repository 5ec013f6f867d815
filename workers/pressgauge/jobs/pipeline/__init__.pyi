from . import dag_runs as dag_runs
from . import housekeeping as housekeeping
from . import nightly as nightly
from . import steps as steps
from . import weekly as weekly
