"""Puts the operations into each engine as SQL."""
