"""What is stored, and when it is stale."""

from attrudf.catalog.catalog import Catalog, Progress

__all__ = ["Catalog", "Progress"]
