"""Runs other programs, and reports their failure in their own words."""

import os
import pwd
import subprocess
from pathlib import Path
from typing import Any

from attrudf.errors import Error

# What root writes, the server's user has to read.
READABLE_UMASK = 0o022
REPORTED_LINES = 8


def run(*command: str | Path, failure: str, hint: str | None = None, **options: Any) -> str:
    """The output of `command`. If it fails, the error is `failure` and its last lines."""
    try:
        result = subprocess.run(
            command, capture_output=True, errors="replace", umask=READABLE_UMASK, **options
        )
    except OSError as error:
        raise Error(f"{failure}: {error}", hint) from None
    if result.returncode != 0:
        last_lines = (result.stderr or result.stdout).strip().splitlines()[-REPORTED_LINES:]
        raise Error("\n".join([f"{failure}:", *last_lines]), hint)
    return result.stdout


def as_server(directory: Path, programs: Path, usual_account: str = "nobody") -> dict[str, Any]:
    """Options for `run` to start one of the server's `programs` in `directory`.

    PostgreSQL refuses to run as root, so root hands the directory to another user. The server's
    Python looks for its standard library along PATH, so the caller's environment is kept from it.
    """
    options: dict[str, Any] = {"cwd": directory, "env": {"PATH": os.defpath}}
    if "LD_LIBRARY_PATH" in os.environ:
        options["env"]["LD_LIBRARY_PATH"] = os.environ["LD_LIBRARY_PATH"]
    if os.geteuid() == 0:
        account = _unprivileged_account(programs.stat().st_uid, usual_account)
        os.chown(directory, account.pw_uid, account.pw_gid)
        options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
    return options


def _unprivileged_account(owner: int, usual_account: str) -> pwd.struct_passwd:
    try:
        return pwd.getpwuid(owner) if owner != 0 else pwd.getpwnam(usual_account)
    except KeyError:
        return pwd.getpwnam("nobody")
