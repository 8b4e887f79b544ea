"""Signatures in, scores out. Nothing here knows a database."""
