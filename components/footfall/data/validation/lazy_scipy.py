"""Importing this defers scipy.stats until it is used.

It takes a quarter of the time that Great Expectations needs to load, and only three rare expectations use it.
"""

import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

import scipy

if "scipy.stats" not in sys.modules and (spec := find_spec("scipy.stats")) and spec.loader:
    spec.loader = LazyLoader(spec.loader)
    sys.modules["scipy.stats"] = scipy.stats = module_from_spec(spec)
    spec.loader.exec_module(scipy.stats)
