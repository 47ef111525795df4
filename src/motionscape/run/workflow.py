"""Where the Snakefile and its companions lie."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def workflow_folder() -> Path:
    """Inside the package if it came from a wheel, and otherwise the root of the checkout."""
    return PACKAGE / "workflow" if (PACKAGE / "workflow").is_dir() else PACKAGE.parents[1]


SNAKEFILE = str(workflow_folder() / "Snakefile")  # for `include:` or `module` in a Snakefile of your own
