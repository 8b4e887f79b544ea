"""Matches in, the text of a migration out. Nothing here runs a query."""
