"""What a column holds: e-mail addresses, cities, flags. Signatures and names in, types out."""

from attrudf.semantic_types.built_in import OTHER, PERSONAL, TYPES
from attrudf.semantic_types.networks import types_of_names, types_of_values

__all__ = ["OTHER", "PERSONAL", "TYPES", "types_of_names", "types_of_values"]
