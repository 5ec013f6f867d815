"""The top-level command group, and what all commands share: the workspace, logging and one-line errors."""

import gc
import logging
import os
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, Protocol

import click

from pressgauge import jobs
from pressgauge.atomic_files import DISK_FULL_ERRNOS
from pressgauge.errors import PressgaugeError
from pressgauge.feature_registry import Hook, load_hooks


def _store_workspace_directory(context: click.Context, _: click.Parameter, directory: Path | None) -> None:
    if directory:
        context.meta["workspace"] = directory


workspace_option = click.option(
    "--workspace",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    expose_value=False,
    callback=_store_workspace_directory,
    help="The workspace directory. Default: $PRESSGAUGE_WORKSPACE, else the current directory.",
)


def get_workspace_directory(default: str = ".") -> Path:
    """Return the directory in `--workspace`, else that in `PRESSGAUGE_WORKSPACE`, else `default`."""
    option_value = click.get_current_context().meta.get("workspace")
    return Path(option_value or os.environ.get("PRESSGAUGE_WORKSPACE") or default)


def pass_workspace(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--workspace` to `command`, and pass it the open workspace as its first argument."""

    @wraps(command)
    def invoke_with_workspace(**options: Any) -> None:
        with jobs.workspace.Workspace(get_workspace_directory()) as workspace:
            command(workspace, **options)

    return workspace_option(invoke_with_workspace)


class CliHook(Protocol):
    """A feature's `cli` module. `--help` imports it, so it must reach its jobs lazily."""

    COMMANDS: Sequence[click.Command]


class ErrorHandlingGroup(click.Group):
    """The top-level group. It loads the features' commands on demand, and prints errors as one line."""

    def list_commands(self, context: click.Context) -> list[str]:
        """Return the names of all commands, including the features'."""
        self._add_feature_commands()
        return super().list_commands(context)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        """Return the command called `name`, or None. A core command does not load the features' commands."""
        if name not in self.commands:
            self._add_feature_commands()
        return super().get_command(context, name)

    def _add_feature_commands(self) -> None:
        hooks: dict[str, CliHook] = load_hooks(Hook.CLI)
        for hook in hooks.values():
            for command in hook.COMMANDS:
                self.add_command(command)

    def main(self, *arguments: Any, **options: Any) -> Any:
        """Run the command line. On an expected error, print one line and exit with a non-zero code."""
        options["standalone_mode"] = False
        try:
            return super().main(*arguments, **options)
        except click.exceptions.NoArgsIsHelpError as error:
            sys.exit(error.format_message())
        except click.UsageError as error:
            command_path = error.ctx.command_path if error.ctx else "pressgauge"
            _exit_with_error(f"{error.format_message()} See `{command_path} --help`.", exit_code=2)
        except click.Abort:
            _exit_with_error("Interrupted; run the command again to continue.", exit_code=130)
        except PressgaugeError as error:
            _exit_with_error(str(error))
        except OSError as error:
            if not error.filename and error.errno not in DISK_FULL_ERRNOS:
                raise
            hint = "free disk space" if error.errno in DISK_FULL_ERRNOS else "fix that"
            _exit_with_error(f"{error.filename or 'Cannot write'}: {error.strerror}; {hint}, then try again.")


def _exit_with_error(message: str, exit_code: int = 1) -> None:
    click.echo(f"Error: {' '.join(message.split())}", err=True)
    sys.exit(exit_code)


@click.group(
    cls=ErrorHandlingGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="pressgauge")
@workspace_option
def main() -> None:
    """Watch news outlets every night: collect articles, fit topics, and score articles and outlets.

    New here? Run `pressgauge demo`, or `pressgauge init` and then `pressgauge source add URL`.
    """
    # With the default threshold, the garbage collector repeatedly scans each batch of rows for cycles.
    gc.set_threshold(20_000)
    logger = logging.getLogger("pressgauge")
    logger.handlers = [logging.StreamHandler()]
    logger.setLevel(logging.INFO)
    logger.propagate = False
