"""Reading the files that researchers have, and writing results safely."""

import lazy_loader

# Writing a report should not cost the import of pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
