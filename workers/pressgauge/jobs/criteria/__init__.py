"""The analyst's criteria and score classes, and the weights that are computed from them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
