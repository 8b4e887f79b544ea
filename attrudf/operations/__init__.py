"""Each SQL call as one Python function, written once for all engines."""

from importlib import import_module
from pkgutil import iter_modules

from attrudf.operations.declaration import OPERATIONS

__all__ = ["OPERATIONS"]

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")  # which declares its calls
