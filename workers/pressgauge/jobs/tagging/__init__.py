"""Applies the features' models to new articles, and to the archive when a model changes."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
