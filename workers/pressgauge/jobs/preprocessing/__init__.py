"""Lemmas, reprint groups and the evidence that scoring reads."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
