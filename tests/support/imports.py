"""What each module of the library imports."""

import ast
import functools

from motionscape.run.workflow import PACKAGE


def module_name(path):
    return ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__")


@functools.cache
def imported_names(path):
    """Dotted names, wherever in the file they are imported. `from a import b` gives both `a` and `a.b`."""
    names = set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names


def imported_files(path):
    """The library's files among them."""
    stems = [PACKAGE.joinpath(*name.split(".")[1:]) for name in imported_names(path) if name.startswith("motionscape.")]
    return {file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file()}


def files_behind(path):
    """The file, and all of the library that it imports, however indirectly."""
    seen, waiting = set(), [path]
    while waiting:
        if (file := waiting.pop()) not in seen:
            seen.add(file)
            waiting += imported_files(file)
    return seen
