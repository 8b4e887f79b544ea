"""Subjects as JSON. Decoding trusts nothing: a user can store any note."""

import base64
from typing import Any

import numpy as np

from attrudf.errors import DamagedData
from attrudf.names import literal
from attrudf.signature import Array, decode, encode
from attrudf.subjects.clusters import Cut
from attrudf.subjects.networks import LARGEST_LOG_ODDS
from attrudf.subjects.paper_features import FEATURE_COUNT
from attrudf.subjects.relations import RELATION_NAMES, STEPS, UNKNOWN
from attrudf.subjects.subject import Subject, Summary
from attrudf.subjects.thresholds import LearntGroup

FORMAT_VERSION = 1
_LAST_MOMENT = 5e10  # seconds before or after 1970 that a timestamp still holds
_LARGEST_DISTANCE = 10  # features lie between 0 and 1


def encode_subject(subject: Subject) -> dict[str, Any]:
    return {
        "version": FORMAT_VERSION,
        "learnt_at": subject.learnt_at,
        "examples": [
            {
                "table": example.table_name,
                "names": example.names,
                "signatures": [_text(encode(signature)) for signature in example.signatures],
                "relations": None
                if example.relations is None
                else _text(example.relations.tobytes()),
                "steadiness": steadiness.tolist(),
            }
            for example, steadiness in zip(subject.examples, subject.steadiness, strict=True)
        ],
        "groups": subject.groups
        and [
            {
                "clusters": group.cut.clusters,
                "distance": group.cut.distance,
                "members": group.members,
                "centres": group.centres.tolist(),
                "thresholds": group.thresholds.tolist(),
            }
            for group in subject.groups
        ],
    }


def decode_subject(name: str, body: Any) -> Subject:
    remedy = f"Learn it again, or run SELECT * FROM forget_subject({literal(name)})."
    try:
        if (version := _typed(body["version"], int)) != FORMAT_VERSION:
            raise DamagedData(f"it has format {version}, and this release reads {FORMAT_VERSION}")
        examples = tuple(map(_example, body["examples"]))
        groups = None if body["groups"] is None else _groups(body["groups"], len(examples[0].names))
        _require(len(examples) > 0)
        steadiness = tuple(
            _numbers(own["steadiness"], (2, len(own["names"])), LARGEST_LOG_ODDS)
            for own in body["examples"]
        )
        learnt_at = float(_numbers(body["learnt_at"], (), _LAST_MOMENT))
        return Subject(name, examples, steadiness, groups, learnt_at)
    except DamagedData as error:
        reason = error.message
    except (LookupError, TypeError, ValueError, OverflowError):
        reason = "it is damaged"
    raise DamagedData(f"cannot read subject {literal(name)}: {reason}", remedy)


def _example(body: Any) -> Summary:
    names = tuple(map(_name, _typed(body["names"], list)))
    signatures = tuple(decode(_bytes(text)) for text in body["signatures"])
    _require(len(signatures) == len(names) and any(s.count for s in signatures))
    relations = None
    if body["relations"] is not None:
        shape = len(RELATION_NAMES), len(names), len(names)
        relations = np.frombuffer(_bytes(body["relations"]), np.int8).reshape(shape)
        _require(bool((np.abs(relations[relations != UNKNOWN]) <= STEPS).all()))
    return Summary(_name(body["table"]), names, signatures, relations)


def _groups(bodies: Any, width: int) -> list[LearntGroup]:
    groups = []
    for body, features in zip(bodies, (FEATURE_COUNT, FEATURE_COUNT + 1), strict=True):
        members = [[_typed(position, int) for position in cluster] for cluster in body["members"]]
        _require(all(0 <= position < width for cluster in members for position in cluster))
        _require(_typed(body["clusters"], int) > 0)
        distance = body["distance"] and float(_numbers(body["distance"], (), _LARGEST_DISTANCE))
        centres = _numbers(body["centres"], (len(members), features), _LARGEST_DISTANCE)
        thresholds = _numbers(body["thresholds"], (len(members),), _LARGEST_DISTANCE)
        _require(distance is None or isinstance(distance, float))
        groups.append(LearntGroup(Cut(body["clusters"], distance), members, centres, thresholds))
    _require(any(group.members for group in groups))
    return groups


def _numbers(value: Any, shape: tuple[int, ...], largest: float) -> Array:
    numbers = np.array(value, float).reshape(shape)
    _require(bool((np.abs(numbers) <= largest).all()))
    return numbers


def _name(value: Any) -> str:
    _require(b"\0" not in _typed(value, str).encode())  # which also refuses half a surrogate pair
    return value


def _typed(value: Any, expected: type) -> Any:
    _require(type(value) is expected)
    return value


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("not a subject")


def _text(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _bytes(text: Any) -> bytes:
    return base64.b64decode(text, validate=True)
