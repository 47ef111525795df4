"""The column of a sheet that lets a video into a release. Whatever is unclear about it stops the run."""

import difflib
import re

from motionscape.sources.source import NO, YES

_ANSWER = "(?:y|n|yes|no|true|false|t|f|0|1)"
HEADER = re.compile(
    r"(?:(?:ok_to|to|can|may)_)?publish(?:able)?(?:_(?:video|clips?|it|ok))?"
    rf"(?:_{_ANSWER}_?(?:or_)?{_ANSWER})?"
)
ANOTHER_MATTER = re.compile(r"publishers?(?:_\w+)?|date_published|publish(?:ed|ing)?_(?:date|time|year|at|on|by|url)")
# Over a column of yes and no, these may mean the same, or the opposite.
RELATED_WORDS = re.compile(r"(?:^|_)(?:public|private|confidential|released?|releasable|share|share?able)(?:_|$)")


def pop_publish(cells: dict[str, str]) -> dict[str, str]:
    """Takes the answer out of a row, and returns it under `publish` if there is one."""
    answers = {header: cells.pop(header) for header in list(cells) if HEADER.fullmatch(header)}
    if unclear := next((header for header, cell in cells.items() if _may_mean_publish(header, cell)), None):
        raise ValueError(
            f"the column {unclear} may or may not say whether the video can be published. "
            "Head it publish, with yes or no under it, or give it a header that has nothing to do with publishing."
        )
    for header, cell in answers.items():
        if cell.lower() not in (*YES, *NO):
            raise ValueError(f"{header} is {cell!r}. Write yes or no.")
    if len({cell.lower() in YES for cell in answers.values()}) > 1:
        raise ValueError(f"{' and '.join(answers)} contradict each other.")
    return {"publish": min(answers.values())} if answers else {}


def _may_mean_publish(header: str, cell: str) -> bool:
    if ANOTHER_MATTER.fullmatch(header) or (header == "published" and re.search(r"\d{4}|\d+[-./]\d+", cell)):
        return False
    if "publish" in header:
        return True
    if cell.lower() not in (*YES, *NO, "x"):
        return False
    return bool(RELATED_WORDS.search(header) or difflib.get_close_matches("publish", header.split("_"), cutoff=0.8))
