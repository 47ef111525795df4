"""A release's dataset card, in the form that Hugging Face shows."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from motionscape import __version__
from motionscape.config.release import ReleaseSettings
from motionscape.outputs.release.package import CHECKSUMS, METADATA, Row
from motionscape.records.columns import Column

MOST_CREDITS = 200
UNSTATED = "not stated"
USAGE = f"""## Get the clips

```sh
motionscape rebuild THIS_FOLDER --output rebuilt
motionscape verify rebuilt
```

This downloads the sources, or takes them from `--sources FOLDER`, and cuts the clips again. Don't cut them by
`start_frame` yourself: a site may now serve another size, frame rate or beginning, and the poses would no longer
match. `rebuild` finds each frame by its fingerprint, adapts the cameras and lists what it can't match.

## Files

`{METADATA}` has a row for each clip, and `{CHECKSUMS}` the checksums. Each file in `cameras/` holds, for every
frame, `cam_to_world` (OpenCV axes; the first is the identity), `intrinsics` (fx, fy, cx, cy, with pixel centres at
integers), `scene_depth` and `time_s`. Scale is not metric: each clip's median scene depth is 1. Poses, captions and
labels were made by programs."""
CREDITS = """## Credits and licences

Each video belongs to its maker and keeps its own licence. One that is not stated does not make it free to use.
Every clip's row has `title`, `uploader`, `license` and `url`."""


@dataclass
class Contents:
    clips: int = 0
    seconds: float = 0.0
    videos: int = 0
    cameras: int = 0
    without_url: int = 0  # clips that come with neither video nor a link
    splits: Counter[str] = field(default_factory=Counter)
    licenses: Counter[str] = field(default_factory=Counter)
    credits: dict[tuple[str, ...], None] = field(default_factory=dict)
    sources: set[str] = field(default_factory=set)

    def count(self, row: Row) -> None:
        self.clips += 1
        self.seconds += row["seconds"]
        self.videos += bool(row["file_name"])
        self.cameras += bool(row["cameras"])
        self.without_url += not (row["file_name"] or row["url"])
        self.splits[row["split"]] += 1
        self.licenses[row["license"] or UNSTATED] += 1
        self.sources.add(row["source_sha256"])
        credit = row["title"] or row["source"], row["uploader"] or "", row["license"] or UNSTATED, row["url"] or ""
        self.credits[credit] = None

    @property
    def description(self) -> str:
        length = f"{self.seconds / 3600:,.1f} hours" if self.seconds >= 3600 else f"{self.seconds / 60:.1f} minutes"
        poses = ", with a camera pose for every frame" if self.cameras else ""
        return f"Single-shot video clips{poses}. Clips: {self.clips:,} ({length}). Sources: {len(self.sources):,}."


def card(settings: ReleaseSettings, contents: Contents, columns: Sequence[Column]) -> str:
    is_known_id = re.fullmatch(r"[a-z][a-z0-9.-]*", (settings.license or "").lower())
    header = {
        "pretty_name": settings.name,
        "license": str(settings.license).lower() if is_known_id else "other" if settings.license else "unknown",
        "tags": ["video", "aerial", "camera-pose", "motionscape"],
        "configs": [{"config_name": "default", "data_files": METADATA}],
    }
    facts = {
        "Publisher": settings.creator,
        "Home page": settings.url,
        "Version": settings.version,
        "Date": settings.date,
        "Licence of the annotations": settings.license or UNSTATED,
        "Clips by split": ", ".join(f"{split}: {count:,}" for split, count in contents.splits.most_common()),
        "Clips that come with their video": f"{contents.videos:,} of {contents.clips:,}",
        "Clips with neither video nor a link": contents.without_url,
        "Made with": f"MotionScape {__version__}",
    }
    shown = list(contents.credits)[:MOST_CREDITS]
    sections = [
        "\n".join(
            ["---", *(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in header.items()), "---"]
        ),
        f"# {_text(settings.name)}",
        _text(settings.description or contents.description),
        "\n".join(f"- {name}: {_text(str(value))}" for name, value in facts.items() if value),
        USAGE,
        _table(("column", "meaning"), [(f"`{each.name}`", each.meaning.replace("|", "\\|")) for each in columns]),
        CREDITS,
        _table(
            ("licence", "clips"), [(_text(name), f"{count:,}") for name, count in contents.licenses.most_common(50)]
        ),
        _table(("source", "by", "licence", "link"), [tuple(map(_text, credit)) for credit in shown]),
        f"These are the first {MOST_CREDITS} sources." if len(contents.credits) > MOST_CREDITS else "",
        "## Citation\n\n" + "\n".join(f"    {line}" for line in settings.citation.splitlines())
        if settings.citation
        else "",
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _table(header: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ("---",) * len(header), *rows])


def _text(text: str) -> str:
    """Titles come from the web, and must not become markup."""
    return re.sub(r"([\\`*_\[\]|<>&#~$])", r"\\\1", " ".join(text.split()))
