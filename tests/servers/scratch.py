"""A temporary directory that is removed even when the test run is killed."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Waits for a line, or for the end of its input when this process dies.
_JANITOR = """
read -r _
if pid=$(head -n 1 "$1/data/postmaster.pid") && kill -QUIT "$pid"; then
    while [ -e "$1/data/postmaster.pid" ] && kill -0 "$pid"; do sleep 0.05; done
fi
rm -rf "$1"
"""


@contextmanager
def scratch_directory() -> Iterator[Path]:
    """A private directory. At the end, a server that runs in its `data` is stopped."""
    directory = Path(tempfile.mkdtemp(prefix="attrudf-"))
    janitor = subprocess.Popen(
        ["sh", "-c", _JANITOR, "janitor", directory],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield directory
    finally:
        janitor.communicate(b"\n")
