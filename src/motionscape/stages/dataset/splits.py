"""Train, validation and test splits that keep related videos together, and stay put as videos are added."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

from motionscape.config.export import SelectionSettings
from motionscape.core.hashing import digest
from motionscape.records.schema import SPLITS
from motionscape.sources.source import Source
from motionscape.sources.urls import cleared_url
from motionscape.stages.dataset.groups import connected

# How cameras name the chapters of one recording. What the groups catch is the same in all of them.
CHAPTER_NAMES = (
    r"(?:GOPR|G[PHXS]\d\d)(\d{4})(?!\d).*",  # GoPro: GOPR0123 and GP010123, or GH010123 and GH020123
    # DJI_0007_001 and DJI_0007_002, and the like from other makers. The first chapter may have no number.
    r"((?:DJI|MAX|MVI|DSC|VIRB|RunCam|YUN|YDXJ)_?(?:\d{14}_)?\d{4})(?:_[A-Z])?(?:[-_]\d{1,3})?(?:_[A-Z])?(\.\w+)",
    r"((?:PRO_)?VID_\d{8}_\d{6})_\d\d_\d{3}\.\w+",  # Insta360
    r"([A-Z]\d{3}_?[CLR]\d{3}_\w+?)_\d{2,3}\.\w+",  # cinema cameras: reel, clip, date and chapter
    r"(.+?)[-_. (]+(?:part|pt|chapter)[-_. ]?\d{1,3}\)?\.\w+",
)
# A recording may run on from folder 100GOPRO into 101GOPRO.
CHAPTERS = [
    re.compile(rf"(.*?/|)(?:\d{{3}}(?:GOPRO|MEDIA)/)?(?=[^/]*$){name}", re.IGNORECASE) for name in CHAPTER_NAMES
]


@dataclass
class SplitRecord:
    """Where earlier runs put each video. Without it, a new copy of a video could draw the old one into its split."""

    drawn_with: str = ""
    by_content: dict[str, str] = field(default_factory=dict)


def ties(source: Source) -> list[str]:
    """The sheet's groups and the recording that a video belongs to."""
    groups = (excerpt.columns.get("group", "").strip().casefold() for excerpt in source.excerpts)
    # Names may lose or gain folders, and URLs their paths, so the place ties too. It sorts last, and never draws.
    place = source.path or unquote(cleared_url(source.url).partition("?")[0] if source.url else "")
    return [
        *(f"group {group}" for group in groups if group),
        *(f"recording {name}" for name in _recording(source.name)),
        *(f"where {name}" for name in _recording(place)),
    ]


def _recording(path: str) -> list[str]:
    return ["".join(match.groups()) for chapter in CHAPTERS if (match := chapter.fullmatch(path))][:1]


def assign_splits(
    videos: Mapping[str, Iterable[str]], settings: SelectionSettings, earlier: SplitRecord
) -> SplitRecord:
    """`videos` has, by each video's content hash, the names of all that ties it to others."""
    drawn_with = digest(settings.seed, settings.validation_share, settings.test_share)
    known = dict(earlier.by_content) if earlier.drawn_with == drawn_with else {}
    # A family is drawn by its least name, and groups and recordings sort before videos.
    family_of = connected((f"video {video}", tie) for video, names in videos.items() for tie in names)
    families = defaultdict(list)
    for video in videos:
        families[family_of.get(f"video {video}", f"video {video}")].append(video)
    for name, members in families.items():
        held = {known[video] for video in members if video in known}
        known |= dict.fromkeys(members, min(held, key=SPLITS.index) if held else _draw(name, settings))
    return SplitRecord(drawn_with, dict(sorted(known.items())))


def _draw(name: str, settings: SelectionSettings) -> str:
    luck = int(digest(settings.seed, name)[:12], 16) / 16**12
    if luck < settings.test_share:
        return "test"
    return "validation" if luck >= 1 - settings.validation_share else "train"
