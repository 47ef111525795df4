"""Frees disk space: the proxies, and stored work that no current result uses."""

import json
from collections.abc import Iterable
from pathlib import Path

from motionscape.core.files import PARTIAL_PREFIX, read_json, remove
from motionscape.core.layout import Layout
from motionscape.core.store import CAPTIONS, PROXIES
from motionscape.records.tally import Tally


def tidy(layout: Layout, video_ids: Iterable[str]) -> int:
    """Returns the bytes freed. Captions, the dataset and the work behind it all stay."""
    kept = {*video_ids, *(read_json(layout.tally, Tally).video_ids if layout.tally.exists() else ())}
    videos = list(layout.videos.glob("*/"))
    doomed = [layout.video(folder.name).proxy if folder.name in kept else folder for folder in videos]
    notes = [*layout.notes.glob("[!.]*"), *(path for video in kept for path in layout.video(video).notes.glob("[!.]*"))]
    used = {layout.store / entry for path in notes for entry in json.loads(path.read_bytes())["store"]}
    for kind in layout.store.glob("*/"):
        if kind.name != CAPTIONS:
            doomed += [entry for entry in kind.glob("*/*/*") if kind.name == PROXIES or entry not in used]
    doomed += layout.videos.glob(f"*/{PARTIAL_PREFIX}*")
    return sum(_free(path) for path in doomed)


def _free(path: Path) -> int:
    files = [file.lstat() for file in (path, *path.rglob("*")) if file.is_file()]
    remove(path)
    return sum(file.st_size for file in files if file.st_nlink == 1)
