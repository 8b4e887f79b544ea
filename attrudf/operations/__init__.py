"""Each SQL call as one Python function, written once for all engines."""

from collections.abc import Iterator, Mapping
from importlib import import_module

from attrudf.operations.declaration import DECLARED, Operation

__all__ = ["OPERATIONS"]

# Importing a module declares its calls. Those that are quickest to answer come first.
_MODULES = (
    "signatures",
    "profiling",
    "matching",
    "matching_tables",
    "decisions",
    "transfer",
    "confusion",
    "dependencies",
    "mapping",
    "subjects",
)


class _Operations(Mapping[str, Operation]):
    """Imports no more than it must, since each PostgreSQL session pays for that anew."""

    def __getitem__(self, name: str) -> Operation:
        for module in _MODULES:
            if name not in DECLARED:
                import_module(f"{__name__}.{module}")
        return DECLARED[name]

    def __iter__(self) -> Iterator[str]:
        for module in _MODULES:
            import_module(f"{__name__}.{module}")
        return iter(sorted(DECLARED))

    def __len__(self) -> int:
        return sum(1 for _ in self)


OPERATIONS = _Operations()
