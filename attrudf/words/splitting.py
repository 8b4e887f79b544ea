"""The words in a name: 'custFirstNm' and 'CUSTOMER_FIRSTNAME' have the same."""

import math
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from attrudf.words.vocabulary import vocabulary

_HAN = "\u3400-\u9fff"
_CASE_CHANGE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_RUN = re.compile(rf"[{_HAN}]+|[^\W\d_{_HAN}]+|\d+")
_HAN_RUN = re.compile(f"[{_HAN}]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
# What programs call a column that has no name.
_PLACEHOLDER = re.compile(r"(?i)(c|col|column|f|fld|field|v|var|x|a|attr|unnamed|)[\W_]*\d+")
LONGEST_GLUED = 32
_SHORTEST_PIECE = 3
_SHORT_PIECES = frozenset({"id", "no", "of", "to", "at", "by", "is", "in", "on", "up"})
_ENDINGS = ("ic", "al", "ed", "er", "ing", "ion", "ity")
_COST_OF_A_PIECE = 4.0  # beside the logarithm of its rank
RANK_OF_A_SHORT_FORM = 3000
SHORT_FORMS = {
    short: tuple(meaning.split("_"))
    for entry in """
    acct:account addr:address adr:address amt:amount avg:average bal:balance cat:category
    cd:code cnt:count ctry:country cntry:country ccy:currency curr:currency cust:customer
    dept:department desc:description descr:description dob:birth_date dt:date emp:employee
    fname:first_name forename:first_name lname:last_name surname:last_name flg:flag
    img:image lat:latitude lng:longitude lon:longitude lang:language loc:location
    max:maximum min:minimum mgr:manager msg:message nbr:number no:number nr:number num:number
    nm:name org:organization pct:percent percentage:percent prod:product qty:quantity
    ref:reference seq:sequence src:source tel:phone telephone:phone ts:time timestamp:time
    txn:transaction url:web_link uri:web_link vol:volume yr:year zip:postal_code
    zipcode:postal_code postcode:postal_code identifier:id sex:gender
    """.split()  # noqa: SIM905
    for short, meaning in [entry.split(":")]
}


@lru_cache(maxsize=1 << 16)
def name_words(name: str) -> tuple[str, ...]:
    return tuple(word for run in name_runs(name) for word in words_of_run(run))


@lru_cache(maxsize=1 << 16)
def name_runs(name: str) -> tuple[str, ...]:
    """Its runs of letters and of digits, in lower case. A placeholder has none."""
    if _PLACEHOLDER.fullmatch(name):
        return ()
    return tuple(_RUN.findall(_CASE_CHANGE.sub(" ", without_accents(name)).lower()))


def without_accents(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text))


def is_han(run: str) -> bool:
    return bool(_HAN_RUN.match(run))


@lru_cache(maxsize=1 << 16)
def words_of_run(run: str) -> tuple[str, ...]:
    if run.isdigit():
        return (run.lstrip("0") or "0",)
    if is_han(run):
        return tuple(run)
    is_whole = run in SHORT_FORMS or run in vocabulary().ranks or len(run) > LONGEST_GLUED
    pieces = (run,) if is_whole else _unglued(run)
    return tuple(word for piece in pieces for word in SHORT_FORMS.get(piece, (singular(piece),)))


def singular(word: str) -> str:
    ranks = vocabulary().ranks
    if len(word) > _SHORTEST_PIECE and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        for stem in (word[:-1], word.removesuffix("ies") + "y", word.removesuffix("es")):
            if stem in ranks:
                return stem
    return word


def _unglued(run: str) -> tuple[str, ...]:
    """The likeliest split into known words, or the run itself."""
    return (run,) if is_inflected(run) else likeliest_split(run, rank_of_piece) or (run,)


def is_inflected(run: str) -> bool:
    """Whether it is a known word with an ending."""
    return singular(run) != run or (run.endswith(_ENDINGS) and vocabulary().rank_of_stem(run) >= 0)


def rank_of_piece(piece: str) -> int | None:
    if len(piece) < _SHORTEST_PIECE and piece not in _SHORT_PIECES:
        return None
    return RANK_OF_A_SHORT_FORM if piece in SHORT_FORMS else vocabulary().ranks.get(piece)


def likeliest_split(run: str, rank_of: Callable[[str], int | None]) -> tuple[str, ...]:
    """Into few and frequent pieces that have a rank; empty if there is no such split."""
    best: dict[int, tuple[float, tuple[str, ...]]] = {0: (0.0, ())}
    for start in range(len(run)):
        if start not in best:
            continue
        cost, pieces = best[start]
        for end in range(start + 1, len(run) + 1):
            if rank := rank_of(piece := run[start:end]):
                split = cost + _COST_OF_A_PIECE + math.log(rank), (*pieces, piece)
                best[end] = min(best.get(end, split), split)
    return best[len(run)][1] if len(run) in best else ()
