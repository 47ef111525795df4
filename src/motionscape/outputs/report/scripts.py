"""Data for the page. It travels in scripts, since a page opened from disk may not fetch files."""

import json

from motionscape.core.files import atomic
from motionscape.core.layout import Layout

EXPERIMENTS_SCRIPT = "experiments.js"


def page_json(value: object) -> str:
    """Safe inside a <script> element, whatever text it holds."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def delivery(value: object) -> str:
    return f"deliver({page_json(value)});\n"


def link_experiments(layout: Layout) -> None:
    """Apart from the page, because experiments may finish after it."""
    if layout.report.is_dir():
        names = sorted(page.parent.name for page in layout.experiments.glob("[!.]*/index.html"))
        with atomic(layout.report / EXPERIMENTS_SCRIPT) as partial:
            partial.write_text(delivery(names))
