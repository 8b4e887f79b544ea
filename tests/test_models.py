"""The shipped weights agree with the code that feeds them."""

from pathlib import Path

import numpy as np
import pytest

import attrudf.models
from attrudf.matching.columns import Columns
from attrudf.matching.features import pair_features
from attrudf.matching.pairs import network
from attrudf.semantic_types import word_lists
from attrudf.signature import Texts, compute_signatures
from attrudf.signature.encoding import FORMAT_VERSION


def test_every_model_was_fitted_to_the_present_signatures():
    folder = Path(attrudf.models.__file__).parent
    files = set(folder.glob("*.npz")) - {folder / word_lists.FILE}
    versions = {file.name: int(np.load(file)["signature_version"]) for file in files}
    assert "matching.npz" in versions
    assert versions == dict.fromkeys(versions, FORMAT_VERSION), "run make weights"


@pytest.fixture
def features():
    signatures = compute_signatures([Texts.of(["Oslo", "Riga"]), Texts.of(["12", "7.5"])])
    columns = Columns.join(list(map(Columns.of_signature, signatures)))
    return pair_features(columns, columns)


@pytest.mark.parametrize(
    ("dropped", "added"),
    [(["shapes"], []), ([], ["forms_of"]), (["shapes"], ["forms_of"])],
    ids=["dropped", "added", "renamed"],
)
def test_a_changed_feature_is_refused_by_name(features, dropped, added):
    changed = {name: feature for name, feature in features.items() if name not in dropped}
    changed |= dict.fromkeys(added, features["shapes"])
    with pytest.raises(ValueError, match="make weights") as refusal:
        network("table_pair").logits(changed)
    assert str(sorted(dropped + added)) in str(refusal.value)


def test_the_order_of_the_features_does_not_matter(features):
    logits = network("table_pair").logits(features)
    assert logits[0, 0] > logits[0, 1]
    assert (network("table_pair").logits(dict(reversed(features.items()))) == logits).all()
