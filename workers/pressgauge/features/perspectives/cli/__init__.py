"""The command-line hook. Importing a module adds its subcommands to the group."""

from pressgauge.features.perspectives.cli import commands, terms

COMMANDS = [commands.manage_perspectives]

__all__ = ["COMMANDS", "commands", "terms"]
