"""A reader for each file format. Those with heavy libraries load when a file needs them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
