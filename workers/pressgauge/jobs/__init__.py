"""The jobs that commands, pages and DAG tasks share. Each is a function that loads, computes and saves.

A module is imported on first use (see `__init__.pyi`), so that `--help` and DAG parsing import no heavy library.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
