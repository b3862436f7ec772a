"""Network selection with bandits, at packet level in ns-3. The only package that users import.

The names in `__init__.pyi` load on first use, which keeps `netsel --help` quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
