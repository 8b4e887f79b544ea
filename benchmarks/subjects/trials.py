"""Questions with known answers: is this file of the subject learnt from those, and its names."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from attrudf.signature import Array
from benchmarks.subjects.disguises import GRAFT, disguised, grafted
from benchmarks.subjects.families import Family, File, folded

_FOLDER_WEIGHTS = {
    "subjects": 0.4,
    "disguised": 0.15,
    "keys": 0.15,
    "narrow": 0.15,
    "matching": 0.15,
}
_EXAMPLE_COUNTS = (1, 1, 2, 3, 4, 4)
_LEAST_WIDTH_TO_CHANGE = 6
_LOOK_ALIKES, _STRANGERS = 5, 2


@dataclass(frozen=True, eq=False)
class Trial:
    family: Family  # of the file
    file: File
    subject: Family
    examples: tuple[File, ...]

    @property
    def is_similar(self) -> bool:
        return self.family is self.subject


def rivals(family: Family, families: Sequence[Family]) -> list[Family]:
    """The other subjects that a family's files are tried against: those hardest to tell from it."""
    others = [other for other in families if other.folder == family.folder]
    others = [other for other in others if other.differs_from(family)]
    if family.folder == "subjects":
        return others
    return sorted(others, key=lambda other: -other.looks @ family.looks)[:_LOOK_ALIKES]


def drawn_trials(families: Sequence[Family]) -> list[Trial]:
    """To fit on: each file against its own subject, its rivals and a few strangers."""
    rng = random.Random(0)
    trials = []
    for family in families:
        others = [other for other in families if other.differs_from(family)]
        donors = [other for other in others if other.folder != "narrow"]
        alike = rivals(family, families)
        for file in family.files:
            subjects = rng.sample(others, _STRANGERS)
            subjects += rng.sample(alike, min(len(alike), len(alike) // 3 + 1))
            asked = [(family, file, subject) for subject in subjects]
            asked += _against_own_subject(family, file, rng.choice(donors), rng)
            for owner, table, subject in asked:
                pool = [example for example in subject.files if example is not file]
                examples = rng.sample(pool, min(len(pool), rng.choice(_EXAMPLE_COUNTS)))
                trials.append(Trial(owner, table, subject, tuple(examples)))
    return trials


def _against_own_subject(
    family: Family, file: File, donor: Family, rng: random.Random
) -> list[tuple[Family, File, Family]]:
    """The file as it is; with a foreign column or two; disguised; and half replaced.

    The disguised file strays further than the examples do. The last is of another subject, as a
    table of students is beside one of employees.
    """
    width, foreign = file.rows.num_columns, rng.choice(donor.files).rows
    if width < _LEAST_WIDTH_TO_CHANGE:
        return [(family, file, family)] * 3
    extended = grafted(file.rows, width - rng.randint(0, 2), foreign, rng.randint(1, 2), rng)
    (stray,) = disguised([file.rows], rng)
    asked = [(family, own, family) for own in (file, file, File(extended), File(stray))]
    if foreign.num_columns >= _LEAST_WIDTH_TO_CHANGE - 1:
        added = min(foreign.num_columns, round(width * rng.uniform(0.4, 0.7)))
        kept = round(min(added, width / 2, stray.num_columns) * rng.uniform(0.6, 1))
        asked.append((donor, File(grafted(stray, kept, foreign, added, rng)), family))
    return asked


def trial_weights(trials: Sequence[Trial]) -> Array:
    """Within a folder all subjects count alike, each as much for its own files as for others."""
    counts = Counter((trial.subject, trial.is_similar) for trial in trials)
    folders = Counter(subject.folder for subject in {trial.subject for trial in trials})
    return np.array(
        [
            _FOLDER_WEIGHTS[t.subject.folder]
            / folders[t.subject.folder]
            / counts[t.subject, t.is_similar]
            for t in trials
        ]
    )


def same_columns(family: Family, some: Sequence[str], others: Sequence[str]) -> tuple[Array, Array]:
    """For each pair of headers whether they are one column, and whether that is known.

    Publishers rename columns. Two headers that are left over differ for sure only if some file of
    the family has both.
    """
    keys = [np.array([folded(name) or name for name in names]) for names in (some, others)]
    same = keys[0][:, None] == keys[1]
    known = same.any(axis=1, keepdims=True) | same.any(axis=0)
    known |= np.strings.startswith(some, GRAFT)[:, None]
    for headers in family.layouts:
        known |= np.isin(keys[0], headers)[:, None] & np.isin(keys[1], headers)
    return same, known | (family.folder not in ("subjects", "disguised"))
