"""The command-line hook. Importing a module adds its subcommands to the group."""

from pressgauge.features.categories.cli import commands, sections

COMMANDS = [commands.manage_categories]

__all__ = ["COMMANDS", "commands", "sections"]
