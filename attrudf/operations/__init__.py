"""Each SQL call as one Python function, written once for all engines."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from attrudf.operations.declaration import DECLARED, Operation

__all__ = ["OPERATIONS"]

# Importing a module declares its calls. These modules are tried first, since their calls take
# less time than importing all the others would.
_QUICK_MODULES = (
    "signatures", "profiling", "semantic_types", "matching", "matching_tables", "decisions",
)  # fmt: skip


@cache
def _import_all() -> None:
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")


class _Operations(Mapping[str, Operation]):
    """Imports no more than it must, since each PostgreSQL session pays for that anew."""

    def __getitem__(self, name: str) -> Operation:
        for module in _QUICK_MODULES:
            if name not in DECLARED:
                import_module(f"{__name__}.{module}")
        if name not in DECLARED:
            _import_all()
        return DECLARED[name]

    def __iter__(self) -> Iterator[str]:
        _import_all()
        return iter(sorted(DECLARED))

    def __len__(self) -> int:
        _import_all()
        return len(DECLARED)


OPERATIONS = _Operations()
