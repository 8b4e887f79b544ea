"""The words in names, and what they mean."""

from attrudf.words.splitting import name_words

__all__ = ["name_words"]
