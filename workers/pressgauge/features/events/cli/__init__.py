"""The command-line hook. Importing a module adds its subcommands to the group."""

from pressgauge.features.events.cli import commands, detectors

COMMANDS = [commands.manage_events]

__all__ = ["COMMANDS", "commands", "detectors"]
