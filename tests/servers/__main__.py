"""Finds or installs PostgreSQL ahead of pytest, which would hide what is said about it."""

import sys

from attrudf.errors import Error
from tests.servers.machine import machine_postgres

try:
    print(f"Throwaway clusters use {machine_postgres().bin}.")
except Error as error:
    print(f"Tests that need a cluster on this machine will fail: {error}", file=sys.stderr)
