"""A small disk that tests can fill: a tmpfs in a private mount namespace."""

import errno
import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_UNSHARE_COMMAND = ["unshare", "--user", "--map-root-user", "--mount"]
_FILLER_FILE_NAME = "filler"


@cache
def can_mount_tmpfs():
    """Return whether this user can mount a tmpfs in a new namespace. Containers often forbid it."""
    try:
        probe = subprocess.run(
            [*_UNSHARE_COMMAND, "mount", "-t", "tmpfs", "probe", "/tmp"], capture_output=True
        )
    except FileNotFoundError:
        return False
    return probe.returncode == 0


@dataclass(frozen=True)
class SmallDisk:
    """A directory that has one path inside its mount namespace and another outside."""

    mount_point: Path  # its path for a command that starts with `command_prefix`
    host_path: Path  # its path for this process
    command_prefix: tuple[str, ...] = ()

    def exhaust_space(self):
        """Write a filler file until no space is left."""
        is_separate_device = self.host_path.stat().st_dev != self.mount_point.stat().st_dev
        assert is_separate_device, "refusing to fill the machine's own disk"
        with (self.host_path / _FILLER_FILE_NAME).open("ab", buffering=0) as file:
            usage = os.statvfs(self.host_path)
            os.posix_fallocate(file.fileno(), 0, max(usage.f_bavail * usage.f_frsize - (8 << 20), 1))
            try:
                while True:
                    file.write(bytes(1 << 16))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def free_space(self):
        (self.host_path / _FILLER_FILE_NAME).unlink(missing_ok=True)


@contextmanager
def mount_small_disk(mount_point, size_megabytes):
    """Yield a `SmallDisk` at `mount_point`. If mounting is forbidden, it is a plain directory that cannot be filled."""
    mount_point.mkdir()
    if not can_mount_tmpfs():
        yield SmallDisk(mount_point, mount_point)
        return
    # `cat` keeps the namespace alive until its stdin is closed.
    script = f'mount -t tmpfs -o size={size_megabytes}m small "$0" && echo mounted && exec cat'
    command = [*_UNSHARE_COMMAND, "sh", "-c", script, mount_point]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        command_prefix = ("nsenter", f"--target={process.pid}", "--user", "--mount", "--preserve-credentials")
        yield SmallDisk(mount_point, Path(f"/proc/{process.pid}/root{mount_point}"), command_prefix)
