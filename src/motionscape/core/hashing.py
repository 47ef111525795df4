"""Short hashes of values and of code, which decide what has to be computed again."""

import functools
import hashlib
import re
from pathlib import Path

from pydantic_core import to_json

PACKAGE = Path(__file__).parents[1]
IMPORT = re.compile(r"^\s*(?:from (motionscape[\w.]*) import (\([^)]*\)|.*)|import (motionscape[\w.]*))", re.MULTILINE)
# Settings count by value, and these modules decide no result.
UNHASHED = (
    "motionscape.config",
    "motionscape.run.job",
    "motionscape.core.progress",
    "motionscape.core.layout",
    "motionscape.run.record",
)


def digest(*values: object) -> str:
    """Of anything JSON can hold, settings and dataclasses included."""
    return hashlib.sha256(to_json(values)).hexdigest()[:20]


@functools.cache
def code_hash(file: str | Path) -> str:
    """Of a Python file and all the library code that it imports, however indirectly."""
    return digest(sorted(_read(path)[0] for path in imported_files(Path(file))))


def imported_files(file: Path) -> set[Path]:
    seen, waiting = set(), [file]
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            waiting += _read(path)[1]
    return seen


@functools.cache
def _read(path: Path) -> tuple[str, list[Path]]:
    text = path.read_text(encoding="utf-8")
    modules = []
    for package, names, module in IMPORT.findall(text):
        modules += [module or package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))]
    stems = [PACKAGE.joinpath(*module.split(".")[1:]) for module in modules if not module.startswith(UNHASHED)]
    files = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")]
    return digest(text), [file for file in files if file.is_file()]
