"""The command-line hook. Importing a module adds its subcommands to the group."""

from pressgauge.features.problems.cli import commands, evaluation, labels

COMMANDS = [commands.manage_problems]

__all__ = ["COMMANDS", "commands", "evaluation", "labels"]
