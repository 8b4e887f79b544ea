"""The command line of install.sh."""

import argparse
import signal
import sys

from attrudf.errors import Error
from attrudf.install import install, uninstall


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="install.sh", description="Install the attrudf extension into a PostgreSQL server."
    )
    parser.add_argument("--uninstall", action="store_true", help="remove it instead")
    parser.add_argument(
        "--pg-config", metavar="PATH", help="the server's pg_config (default: the one on PATH)"
    )
    arguments = parser.parse_args()
    # Like Ctrl-C, these then undo what is half done.
    for stop in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    try:
        print((uninstall if arguments.uninstall else install)(arguments.pg_config))
    except Error as error:
        sys.exit(f"ERROR: {error}")
    except KeyboardInterrupt:
        sys.exit("ERROR: interrupted")


if __name__ == "__main__":
    main()
