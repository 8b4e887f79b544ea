"""The UDFs behind DuckDB's two aggregates. Each gets a list of values for each group."""

import pyarrow as pa

from attrudf.engines.arrow import to_texts
from attrudf.signature import Kind, Signature, compute_signatures, decode, encode, merge


def summarise(groups: pa.ChunkedArray) -> pa.Array:
    lists = groups.combine_chunks()
    (texts,) = to_texts([pa.chunked_array([lists.values])])
    bounds = lists.offsets.to_pylist()
    signatures = compute_signatures([texts[own] for own in map(slice, bounds, bounds[1:])])
    # With no row to look at, PostgreSQL's aggregate cannot know the type either.
    return pa.array(
        [encode(s if s.rows else Signature.empty(Kind.TEXT)) for s in signatures], pa.binary()
    )


def merge_encoded(signatures: list[bytes | None] | None) -> bytes | None:
    decoded = [decode(signature) for signature in signatures or () if signature is not None]
    return encode(merge(decoded)) if decoded else None
