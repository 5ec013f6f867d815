"""The entry point of `python -m pressgauge`."""

from pressgauge.cli import main

main(prog_name="pressgauge")
