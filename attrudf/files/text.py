"""A file's bytes as text."""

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


def read_text(path: Path, encoding: str | None, report: LoadedFile) -> str:
    """The whole text, with line feeds for line ends and accents in their composed form."""
    encodings = [encoding] if encoding else USUAL_ENCODINGS
    decoded = UnicodeDammit(_read_bytes(path), user_encodings=encodings)
    text, report.encoding = decoded.unicode_markup or "", decoded.original_encoding
    if encoding and len(decoded.tried_encodings) > 1:
        raise BadFile(f"not text in {encoding}", "Name another encoding, or none.")
    start = text[:SAMPLE_CHARACTERS]
    if len(_CONTROL_CHARACTER.findall(start)) > max(MAX_CONTROL_SHARE * len(start), 2):
        raise BadFile(
            "not text: it is full of control characters",
            "If it is UTF-16 without a byte-order mark, pass encoding='utf-16-le'.",
        )
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Ctrl-Z ends files written by DOS programs.
    return unicodedata.normalize("NFC", text.replace("\0", "").removesuffix("\x1a"))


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
    blocks = []
    with pa.input_stream(path) as stream:  # unpacks by the file's ending
        while block := stream.read(size):
            blocks.append(block)
            check_size(len(blocks) * size)
    return b"".join(blocks)
