"""Installs the extension into a PostgreSQL server, and removes it.

This package needs only the standard library, so that install.sh runs in a bare checkout.
"""

from attrudf.install.installer import install, uninstall

__all__ = ["install", "uninstall"]
