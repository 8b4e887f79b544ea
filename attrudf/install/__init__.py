"""Installs the extension into a PostgreSQL server, and removes it."""
