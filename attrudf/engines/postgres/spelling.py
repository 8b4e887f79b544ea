"""Text for a database whose encoding lacks some characters, as LATIN1 does."""

from functools import cached_property

from attrudf.engines.postgres.connection import Blobs, Connection
from attrudf.errors import QueryFailed

_CONVERT = "SELECT pg_catalog.convert_from(($1)[1], 'UTF8')"


class Speller:
    """Writes each character that the database cannot hold as its code point: U+5317."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._spellings: dict[str, str] = {}

    @cached_property
    def is_needless(self) -> bool:
        ((encoding,),) = self._connection.query("SHOW server_encoding")
        return encoding in ("UTF8", "SQL_ASCII")

    def __call__(self, text: str) -> str:
        if text.isascii() or self.is_needless:
            return text
        for character in set(text) - self._spellings.keys():
            try:
                self._connection.query(_CONVERT, Blobs([character.encode()]))
                self._spellings[character] = character
            except QueryFailed:
                self._spellings[character] = f"U+{ord(character):04X}"
        return "".join(map(self._spellings.__getitem__, text))
