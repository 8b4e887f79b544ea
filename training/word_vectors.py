"""Distils word vectors and a dictionary from two models of the Sentence Transformers project.

`make word-vectors` runs this, and downloads the models. Run `make weights` afterwards.
Each word is embedded alone. Of English words, the principal components are kept. Of a common word
of another language, the English word that the multilingual model puts nearest is kept.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import wordfreq
from huggingface_hub import hf_hub_download
from opencc import OpenCC
from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer

import attrudf.models
from attrudf.signature import Array
from attrudf.words.dictionaries import LANGUAGES
from attrudf.words.splitting import without_accents
from attrudf.words.vocabulary import COMMON_RANK

ENGLISH_MODEL = "Xenova/all-MiniLM-L6-v2"  # the ONNX export
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DIMENSIONS = 96
BATCH = 128

_MOST_WORDS = dict.fromkeys(LANGUAGES, 9000) | {"en": 12_000, "de": 12_000, "sv": 7000}
_HEADWORD = "S24"  # in UTF-8; longer words are left out
_MOST_RARE, _LONGEST_RARE = 60_000, 17
_LEAST_COSINE, _VAGUENESS_ALLOWED = 0.68, 0.06
_NEIGHBOURS = 10
_COST_OF_RARITY = 0.02  # in cosines, for an English word that is e times as far down the list
_SHORTEST_SKELETON = 4
_WITHOUT_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ł": "l"})
_TRADITIONAL = OpenCC("s2t"), OpenCC("s2tw")

Entry = tuple[str, str, int, str]  # a word, its language, its rank there, and the English word


def main(folder: Path) -> None:
    save_dictionary(save_english(folder), folder)


def save_english(folder: Path) -> list[str]:
    """Gives the common words: those that the model has a token for."""
    tokenizer = Tokenizer.from_file(hf_hub_download(ENGLISH_MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    model = onnxruntime.InferenceSession(hf_hub_download(ENGLISH_MODEL, "onnx/model.onnx"))

    def states(ids: Array) -> Array:
        masks = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return model.run(None, {"input_ids": ids, **masks})[0]

    ids = tokenizer.get_vocab()
    # In the vocabulary's order, which after single characters is that of frequency.
    common = sorted((word for word in ids if word.isalpha()), key=ids.get)
    rare = _rare_words(common)
    sentences = [[ids["[CLS]"], ids[word], ids["[SEP]"]] for word in common]
    vectors = _embedded(sentences + [own.ids for own in tokenizer.encode_batch(rare)], states)
    of_common = vectors[: len(common)]
    vectors -= of_common.mean(axis=0)
    vectors = _unit(vectors @ np.linalg.eigh(of_common.T @ of_common)[1][:, -DIMENSIONS:])
    np.save(folder / "words.npy", np.frombuffer(" ".join(common).encode(), np.uint8))
    np.save(folder / "rare_words.npy", np.array(rare, f"S{_LONGEST_RARE + 1}"))
    np.save(folder / "word_vectors.npy", np.rint(vectors * 127).astype(np.int8))
    return common


def _rare_words(common: list[str]) -> list[str]:
    """Sorted. Plurals are left out, and so is 'username', which must read as 'user_name' does."""
    listed = wordfreq.top_n_list("en", _MOST_RARE, "large")
    known, pieces = {*common, *listed}, {word for word in common[:COMMON_RANK] if len(word) > 2}
    return sorted(
        word
        for word in set(listed).difference(common)
        if re.fullmatch(f"[a-z]{{5,{_LONGEST_RARE}}}", word)
        and not (re.search("[^sui]s$", word) and word[:-1] in known)
        and not any(word[:i] in pieces and word[i:] in pieces for i in range(4, len(word) - 3))
    )


def _embedded(sentences: list[list[int]], states: Callable[[Array], Array]) -> Array:
    """The mean of each sentence's tokens' states, at unit length."""
    lengths, vectors = np.array([len(ids) for ids in sentences]), {}
    for length in np.unique(lengths):  # so that no batch needs padding
        rows = np.flatnonzero(lengths == length)
        for batch in np.split(rows, range(BATCH, len(rows), BATCH)):
            means = states(np.array([sentences[row] for row in batch])).mean(axis=1)
            vectors.update(zip(batch.tolist(), means, strict=True))
    return _unit(np.array([vectors[row] for row in range(len(sentences))]))


def save_dictionary(vocabulary: list[str], folder: Path) -> None:
    ranks = {word: rank for rank, word in enumerate(vocabulary)}
    english = [word for word in _commonest("en") if word in ranks and word.isascii()]
    entries: dict[tuple[bytes, int], tuple[int, int]] = {}
    for word, language, rank, meaning in (*_translations(english), *_skeletons(english)):
        for spelling in _spellings(word, language):
            if len(spelling) < np.dtype(_HEADWORD).itemsize:
                entries.setdefault((spelling, LANGUAGES.index(language)), (rank, ranks[meaning]))
    keys = sorted(entries)
    np.save(folder / "foreign_words.npy", np.array([word for word, _ in keys], _HEADWORD))
    rows = [(key[1], *entries[key]) for key in keys]
    np.save(folder / "translations.npy", np.array(rows, np.uint16))


def _commonest(language: str) -> list[str]:
    words = wordfreq.top_n_list(language, _MOST_WORDS[language], "small")
    if language == "en":
        return words
    own, english = (wordfreq.get_frequency_dict(code, "small") for code in (language, "en"))
    # The rest are names and English words.
    return [word for word in words if word.isalpha() and own[word] > 2 * english.get(word, 0)]


def _translations(english: list[str]) -> Iterator[Entry]:
    lists = {language: _commonest(language) for language in LANGUAGES[1:]}
    words = sorted(set(english).union(*lists.values()))
    embedded = multilingual_vectors(words)
    mean = embedded.mean(axis=0)
    vectors = dict(zip(words, _unit(embedded - mean), strict=True))
    # The words that the model does not know all lie near the mean, and so near each other.
    vagueness = dict(zip(words, embedded @ mean / np.linalg.norm(mean), strict=True))
    english = [word for word in english if len(word) > 2]
    targets = np.array([vectors[word] for word in english])
    rarities = _COST_OF_RARITY * np.log(np.arange(len(english), dtype=np.float32) + 100)
    for language, own in lists.items():
        cosines = targets @ np.array([vectors[word] for word in own]).T
        # Some English words are near to very many, and say little of any (Conneau et al.'s CSLS).
        crowding = np.partition(cosines, -_NEIGHBOURS)[:, -_NEIGHBOURS:].mean(axis=1)
        nearest = (cosines - (crowding / 2 + rarities)[:, None]).argmax(axis=0)
        for rank, (word, best) in enumerate(zip(own, nearest, strict=True)):
            if cosines[best, rank] >= max(_LEAST_COSINE, vagueness[word] - _VAGUENESS_ALLOWED):
                yield word, language, rank + 1, english[best]


def multilingual_vectors(words: list[str]) -> Array:
    sentences = AutoTokenizer.from_pretrained(MULTILINGUAL_MODEL)(words)["input_ids"]
    model = AutoModel.from_pretrained(MULTILINGUAL_MODEL).eval()
    model = torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear})  # for speed
    with torch.inference_mode():
        return _embedded(sentences, lambda ids: model(torch.tensor(ids)).last_hidden_state.numpy())


def _skeletons(english: list[str]) -> Iterator[Entry]:
    """'dscrptn' for 'description'; both 'shppng' and 'shpng' for 'shipping'."""
    for rank, word in enumerate(english):
        consonants = word[0] + re.sub("[aeiou]", "", word[1:])
        for skeleton in (consonants, re.sub(r"(.)\1", r"\1", consonants)):
            if _SHORTEST_SKELETON <= len(skeleton) < len(word):
                yield skeleton, "en", rank + 1, word


def _spellings(word: str, language: str) -> set[bytes]:
    others = [c.convert(word) for c in _TRADITIONAL] if language == "zh" else []
    spellings = word, word.translate(_WITHOUT_UMLAUTS), *others
    return {without_accents(spelling).encode() for spelling in spellings}


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


if __name__ == "__main__":
    main(Path(attrudf.models.__file__).parent)
