"""Text processing: language detection, lemmatization, sentence splitting and sentence embeddings."""

import lazy_loader

# The modules named in the stub load on first use: numba is slow to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
