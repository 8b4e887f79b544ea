"""The prefilter: a quick estimate, from index entries, of how well some columns match very many."""

import numpy as np

from attrudf.matching.index_entries import IndexEntries
from attrudf.matching.names import word_likeness, words_found
from attrudf.models import Features

_DESCRIBING = "distinct", "length", "uniqueness", "integers", "dates"
_COMPARED = *_DESCRIBING, "texts", "concentration"


def prefilter_features(few: IndexEntries, many: IndexEntries) -> Features:
    """They broadcast to a row for each of `few`, and a column for each of `many`."""
    own, other = {name: figure[:, None] for name, figure in few.figures.items()}, many.figures
    shared = few.shared_values(many)
    coverage = np.minimum(own["coverage"], other["coverage"])
    sizes = (
        coverage * (few.sizes[:, None] / own["coverage"]).astype(np.float32),
        coverage * (many.sizes / other["coverage"]).astype(np.float32),
    )
    squares = [np.einsum("ij,ij->j", side.styles, side.styles) for side in (few, many)]
    distances = squares[0][:, None] + squares[1] - 2 * few.styles.T @ many.styles
    quantile_gaps = np.abs(many.quantiles[:, None] - few.quantiles[:, :, None])
    return {
        "values_shared": np.log1p(shared),
        "values_touching": np.sqrt(shared / (np.minimum(*sizes) + 1)),
        "values_covered": np.sqrt(shared / (np.maximum(*sizes) + 1)),
        "withheld": np.maximum(own["withheld"], other["withheld"]),
        "same_type": few.held.same(many.held),
        "style_gap": np.log(distances.clip(0) + 0.02),
        "quantile_gap": np.log(quantile_gaps[1:-1].sum(axis=0) + 0.03),
        "range_gap": np.log(quantile_gaps[0] + quantile_gaps[-1] + 0.01),
        "least_count": np.minimum(own["count"], other["count"]),
        "count_gap": np.abs(own["count"] - other["count"]),
        "nulls_gap": np.abs(own["nulls"] - other["nulls"]),
        "same_family": few.families[:, None] == many.families,
        "most_uniqueness": np.maximum(own["uniqueness"], other["uniqueness"]),
        **{f"{name}_gap": np.sqrt(np.abs(other[name] - own[name])) for name in _COMPARED},
        **{f"own_{name}": own[name] for name in _DESCRIBING},
        **_name_features(few, many),
    }


def _name_features(few: IndexEntries, many: IndexEntries) -> Features:
    (own, rows), (other, columns) = few.names, many.names
    (own_tables, table_rows), (other_tables, table_columns) = few.table_names, many.table_names
    spelt, meant = word_likeness(own, other)
    of_names = {
        "own_spelt": own.found_in(other, spelt)[rows],
        "own_meant": own.found_in(other, meant)[rows],
        "other_meant": other.found_in(own, meant.T).T[rows],
        "names_own_table": words_found(other, own_tables).T[table_rows],
        "least_known_name": np.minimum(own.known_share[rows, None], other.known_share),
    }
    return {
        **{name: feature.take(columns, axis=1) for name, feature in of_names.items()},
        "names_other_table": words_found(own, other_tables)[rows].take(table_columns, axis=1),
    }
