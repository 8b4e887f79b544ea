#!/bin/sh
# Installs Debian packages that the tests need, after saying so.
set -eu

if ! command -v apt-get >/dev/null; then
    echo "The tests need what Debian calls $*. Install it, and try again." >&2
    exit 1
fi
echo "The tests need $*: installing with apt-get." >&2
sudo=$([ "$(id -u)" = 0 ] || echo sudo)
$sudo apt-get update --quiet
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends "$@"
