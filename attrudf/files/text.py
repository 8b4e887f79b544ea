"""A text file in one form, however it was saved."""

import re
import unicodedata
from pathlib import Path

import pyarrow as pa
from bs4.dammit import UnicodeDammit

from attrudf.errors import BadFile, LimitExceeded
from attrudf.files.report import LoadedFile

MAX_TEXT_BYTES = 4 * 2**30
USUAL_ENCODINGS = ["utf-8", "windows-1252", "mac-roman"]
# Exports from fixed-width fields leave a few NULs; binary files are full of such characters.
MAX_CONTROL_SHARE = 0.05
SAMPLE_CHARACTERS = 4096
_CONTROL_CHARACTER = re.compile(r"\x00+|[\x02-\x08\x0e-\x19]")
# Whole lines. One separate accent makes normalizing slow, and this confines that to its block.
_BLOCK = re.compile(r".{1,65536}[^\n]*\n?", re.DOTALL)


def read_text(path: Path, encoding: str | None, report: LoadedFile) -> bytes:
    """The whole text as UTF-8, with line feeds for line ends and accents in their composed form."""
    encodings = [encoding] if encoding else USUAL_ENCODINGS
    decoded = UnicodeDammit(_read_bytes(path), user_encodings=encodings)
    text, report.encoding = decoded.unicode_markup or "", decoded.original_encoding
    if encoding and len(decoded.tried_encodings) > 1:  # the library went on to guess
        raise BadFile(f"not text in {encoding}", "Name another encoding, or none.")
    start = text[:SAMPLE_CHARACTERS]
    if len(_CONTROL_CHARACTER.findall(start)) > max(MAX_CONTROL_SHARE * len(start), 2):
        raise BadFile(
            "not text: it is full of control characters",
            "If it is UTF-16 without a byte-order mark, pass encoding='utf-16-le'.",
        )
    # Ctrl-Z ends files written by DOS programs.
    return b"".join(_normalized(block[0]) for block in _BLOCK.finditer(text)).removesuffix(b"\x1a")


def _normalized(text: str) -> bytes:
    data = unicodedata.normalize("NFC", text).encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.replace(b"\0", b"")


def check_size(byte_count: int) -> None:
    if byte_count > MAX_TEXT_BYTES:
        raise LimitExceeded(
            f"more than {MAX_TEXT_BYTES // 2**30} GiB of text",
            "Split the file, or convert it to Parquet, which has no limit.",
        )


def _read_bytes(path: Path) -> bytes:
    size = path.stat().st_size
    if not size:
        raise BadFile("the file is empty")
    check_size(size)
    pieces = []
    with pa.input_stream(path) as stream:  # unpacks by the file's ending
        while piece := stream.read(size):
            pieces.append(piece)
            check_size(len(pieces) * size)
    return b"".join(pieces)
