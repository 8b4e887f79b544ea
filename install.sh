#!/bin/sh
# Installs the attrudf extension into PostgreSQL: ./install.sh [--uninstall] [--pg-config PATH]
set -eu

python=${PYTHON:-python3}
if ! "$python" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    echo "ERROR: $python is missing, or older than Python 3.11" >&2
    echo "HINT: Install a newer one and name it, as in: sudo PYTHON=python3.12 $0" >&2
    exit 1
fi

# -B leaves no files of root's in the checkout; -P imports nothing from the current directory.
PYTHONPATH=$(dirname "$(readlink -f "$0")") exec "$python" -B -P -m attrudf.install "$@"
