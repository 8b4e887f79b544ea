"""How alike two signatures are, with no names and no other columns to go by."""

import numpy as np

from attrudf.matching.columns import Columns
from attrudf.matching.network import shipped_model, to_confidences
from attrudf.matching.pairs import judge_pairs
from attrudf.signature import Signature


def similarity(a: Signature, b: Signature) -> float:
    """The chance that they match, as a share of the chance that a copy of either would get."""
    if not (a.count and b.count):
        return 0.0
    both = Columns.join([Columns.of_signature(a), Columns.of_signature(b)])
    chances = to_confidences(judge_pairs(both, both, shipped_model().pair).logits)
    return round(float(chances[0, 1] / max(np.diag(chances).max(), chances[0, 1], 1e-9)), 6)
