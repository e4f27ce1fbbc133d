"""Python runs this at the start of every service."""

import gc
import warnings

# Some libraries re-enable their deprecation warnings, regardless of PYTHONWARNINGS.
warnings.showwarning = lambda *_args, **_kwargs: None
# The services hold millions of objects, so frequent collection is a large cost.
gc.set_threshold(50_000, 20, 50)
