"""Builds the directory from which the server imports attrudf, NumPy and SciPy."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from attrudf.install.programs import run

REQUIREMENTS = ("numpy>=2.2", "scipy>=1.14")
PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package in a wheel, beside it in a checkout.
MOVED_PACKAGES = ("sql", "plpython")

# The server may not write bytecode, and would compile the package in every session.
_PREPARE = """
import compileall, json, pathlib, sys
library, home = map(pathlib.Path, sys.argv[1:])
sys.path.insert(0, str(library))
compileall.compile_dir(library / "attrudf", ddir=home / "attrudf", quiet=2)
from attrudf.plugin.postgres import extension_files
print(json.dumps(extension_files(home)))
"""


def add_requirements(library: Path, python: Path) -> None:
    """Install the wheels that fit `python`, which needs no pip of its own."""
    run(
        *(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-input"),
        *("--only-binary=:all:", "--ignore-installed", "--no-user", "--target", library),
        *REQUIREMENTS,
        failure=f"cannot fetch NumPy and SciPy for {python}",
        hint=f"{sys.executable} needs pip 22.3 or later (Debian, Ubuntu: python3-pip). "
        "With no network, set PIP_NO_INDEX=1 and PIP_FIND_LINKS to a folder of their wheels.",
    )


def add_package(library: Path, python: Path, home: Path) -> dict[str, str]:
    """Copy attrudf into `library`; return the extension's files for when that lies at `home`.

    The server's Python writes them, so the caller's needs no NumPy.
    """
    for source, name in _package_files():
        target = library / "attrudf" / name
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    files = run(
        *(python, "-I", "-c", _PREPARE, library, home),
        failure=f"{python} cannot load attrudf",
        hint="Fetch a fresh copy of attrudf, and install that.",
    )
    make_readable(library)
    return json.loads(files)


def make_readable(directory: Path) -> None:
    """Let every user read the tree, and only its owner change it, whatever the umask was."""
    for path in (directory, *directory.rglob("*")):
        if not path.is_symlink():
            path.chmod(0o755 if path.is_dir() else 0o644)


def _package_files() -> Iterator[tuple[Path, Path]]:
    """Each file of the package, with its path below `attrudf`."""
    roots = {PACKAGE: PACKAGE}
    for name in MOVED_PACKAGES:
        if not (PACKAGE / name / "__init__.py").exists():
            roots[PACKAGE.parent / name] = PACKAGE.parent
    for root, base in roots.items():
        for path in root.rglob("*"):
            if path.is_file() and path.parent.name != "__pycache__":
                yield path, path.relative_to(base)
