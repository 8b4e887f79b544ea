"""The words in a name: 'custFirstNm' and 'CUSTOMER_FIRSTNAME' have the same."""

import math
import re
import unicodedata
from functools import lru_cache

from attrudf.words.vocabulary import vocabulary

_HAN = "\u3400-\u9fff"
_CASE_CHANGE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(rf"[{_HAN}]|[^\W\d_{_HAN}]+|\d+")
_ACCENTS = re.compile("[\u0300-\u036f]")
# What programs call a column that has no name.
_PLACEHOLDER = re.compile(r"(?i)(c|col|column|f|fld|field|v|var|x|a|attr|unnamed|)[\W_]*\d+")
_LONGEST_GLUED = 32
_SHORTEST_PIECE = 3
_SHORT_PIECES = frozenset({"id", "no", "of", "to", "at", "by", "is", "in", "on", "up"})
_ENDINGS = ("ic", "al", "ed", "er", "ing", "ion", "ity")
_COST_OF_A_PIECE = 4.0  # beside the logarithm of its rank
_RANK_OF_A_SHORT_FORM = 3000
_SHORT_FORMS = {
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
    if _PLACEHOLDER.fullmatch(name):
        return ()
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", name))
    runs = _WORD.findall(_CASE_CHANGE.sub(" ", plain).lower())
    return tuple(word for run in runs for word in _words_of_run(run))


@lru_cache(maxsize=1 << 16)
def _words_of_run(run: str) -> tuple[str, ...]:
    if run.isdigit():
        return (run.lstrip("0") or "0",)
    is_whole = run in _SHORT_FORMS or run in vocabulary().ranks or len(run) > _LONGEST_GLUED
    pieces = (run,) if is_whole else _unglued(run)
    return tuple(word for piece in pieces for word in _SHORT_FORMS.get(piece, (_singular(piece),)))


def _singular(word: str) -> str:
    ranks = vocabulary().ranks
    if len(word) > _SHORTEST_PIECE and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        for stem in (word[:-1], word.removesuffix("ies") + "y", word.removesuffix("es")):
            if stem in ranks:
                return stem
    return word


def _unglued(run: str) -> tuple[str, ...]:
    """The likeliest split into known words, or the run itself."""
    ranks = vocabulary().ranks
    if _singular(run) != run or (run.endswith(_ENDINGS) and vocabulary().rank_of_stem(run) >= 0):
        return (run,)
    best: dict[int, tuple[float, tuple[str, ...]]] = {0: (0.0, ())}
    for start in range(len(run)):
        if start not in best:
            continue
        cost, pieces = best[start]
        for end in range(start + 2, len(run) + 1):
            piece = run[start:end]
            rank = _RANK_OF_A_SHORT_FORM if piece in _SHORT_FORMS else ranks.get(piece)
            if rank and (len(piece) >= _SHORTEST_PIECE or piece in _SHORT_PIECES):
                split = cost + _COST_OF_A_PIECE + math.log(rank), (*pieces, piece)
                best[end] = min(best.get(end, split), split)
    return best[len(run)][1] if len(run) in best else (run,)
