"""`make versions`: records that someone has decided whether a change to a stage's code changes its results."""

import ast
import functools
import json
import re
import sys

from support.imports import files_behind

from motionscape.core.hashing import digest
from motionscape.core.versions import VERSIONS
from motionscape.run.workflow import PACKAGE, workflow_folder

ROOT = workflow_folder()
DECIDED = ROOT / "tests" / "versions.json"
TABLE = PACKAGE / "core" / "versions.py"
PARTS = {
    "descriptions": "stages/captions/describer.py",
    "droid": "poses/backends/droid/backend.py",
    "imported_poses": "poses/backends/imported/backend.py",
    "tracks": "poses/backends/interface.py",
}


@functools.cache
def files_of(stage):
    files = files_behind(PACKAGE / PARTS[stage] if stage in PARTS else ROOT / "scripts" / f"{stage}.py")
    page = (PACKAGE / "outputs" / "report" / "page").glob("[!.]*") if stage == "report" else ()
    return {file.relative_to(ROOT).as_posix() for file in (*files, *page) if file != TABLE}


def code_fingerprint(text):
    """The same whatever the comments, docstrings and layout, and in every version of Python."""

    def shape(node):
        if isinstance(node, list):
            is_text = [isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant) for each in node]
            return [shape(each) for each, skipped in zip(node, is_text, strict=True) if not skipped]
        if isinstance(node, ast.AST):
            return type(node).__name__, [shape(value) for _, value in ast.iter_fields(node) if value not in (None, [])]
        return repr(node)

    return digest(repr(shape(ast.parse(text))))[:10]


def fingerprints():
    texts = {name: (ROOT / name).read_text(encoding="utf-8") for name in sorted(set().union(*map(files_of, VERSIONS)))}
    return {name: code_fingerprint(text) if name.endswith(".py") else digest(text)[:10] for name, text in texts.items()}


def undecided(decided):
    """Each file that has changed, with the stages that use it."""
    changed = [name for name, fingerprint in fingerprints().items() if decided.get(name) != fingerprint]
    return {name: [stage for stage in VERSIONS if name in files_of(stage)] for name in changed}


def decide(changed):
    if not changed or not {*changed} <= {*VERSIONS, "none"}:
        sys.exit(f"Name the stages whose results changed, or none: make versions CHANGED='…'\n{' '.join(VERSIONS)}")
    text = TABLE.read_text()
    for stage in {*changed} - {"none"}:
        text = re.sub(rf'"{stage}": \d+', f'"{stage}": {VERSIONS[stage] + 1}', text)
    TABLE.write_text(text)
    DECIDED.write_text(json.dumps(fingerprints(), indent=1) + "\n")


if __name__ == "__main__":
    decide(sys.argv[1:])
