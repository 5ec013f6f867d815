"""Topic models: fitting them to lemma streams, and inferring the topics of new articles.

Throughout, `phi` (φ) is terms × topics, each topic's distribution over terms, and `theta` (θ) is articles × topics,
each article's distribution over topics.
"""

import lazy_loader

# The modules named in the stub load on first use: numba and BigARTM take a second to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
