"""Runs a server as an unprivileged user when Pressgauge runs as root.

Postgres and OpenSearch refuse to run as root, but must still access directories that only root can enter.
"""

import os
import shutil
import subprocess
from pathlib import Path

from pressgauge.errors import UserError

_NOBODY_UID = 65534

# Pairs of (the uid that owns the server's files outside any user namespace, command prefix), in order of preference.
_PRIVILEGE_DROP_COMMANDS = [
    (0, f"unshare --user --map-user={_NOBODY_UID} --map-group={_NOBODY_UID}"),
    # Containers often forbid user namespaces. This retains one capability, CAP_DAC_OVERRIDE, for file access.
    (
        _NOBODY_UID,
        f"setpriv --reuid={_NOBODY_UID} --regid={_NOBODY_UID} --clear-groups --no-new-privs "
        "--securebits=+no_setuid_fixup --inh-caps=+dac_override --ambient-caps=+dac_override",
    ),
]


def prepare_privilege_drop(working_directory: Path) -> list[str]:
    """Return the command prefix that drops root privileges, and give the resulting user `working_directory`.

    The prefix is empty unless this process is root. Raise UserError if no method works on this machine.
    """
    if os.geteuid() != 0:
        return []
    for owner_uid, command_line in _PRIVILEGE_DROP_COMMANDS:
        prefix = command_line.split()
        probe_command = [*prefix, "test", "-w", str(working_directory.parent)]
        if shutil.which(prefix[0]) and subprocess.run(probe_command, capture_output=True).returncode == 0:
            if working_directory.stat().st_uid != owner_uid:
                for path in [*working_directory.rglob("*"), working_directory]:
                    os.lchown(path, owner_uid, owner_uid)
            return prefix
    raise UserError(
        "The embedded servers refuse to run as root, and neither unshare nor setpriv works here; "
        "run as an ordinary user, or set database_url and search_url under [servers] in pressgauge.toml."
    )
