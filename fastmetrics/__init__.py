"""Fast, exact metrics for supervised learning, and dynamic time warping at scale.

The public names are listed in ``__init__.pyi``. Each loads on first use, so a script pays only for what it calls.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
