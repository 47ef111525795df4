"""Where the Snakefile and its companions lie."""

from pathlib import Path


def workflow_folder() -> Path:
    """Inside the package if it came from a wheel, and otherwise the root of the checkout."""
    package = Path(__file__).parents[1]
    return package / "workflow" if (package / "workflow").is_dir() else package.parents[1]
