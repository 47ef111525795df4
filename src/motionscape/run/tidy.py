"""Frees disk space: the proxies, and stored work that neither the published dataset nor the latest run uses."""

from collections.abc import Iterable
from pathlib import Path

from motionscape.core.files import PARTIAL_PREFIX, remove
from motionscape.core.layout import STORE_JOURNAL, Layout
from motionscape.core.store import CAPTIONS, DESCRIPTIONS, PROXIES
from motionscape.records.published import Published


def tidy(layout: Layout, video_ids: Iterable[str]) -> int:
    """Returns the bytes freed. Captions always stay, since they are small and slow or costly to make."""
    kept = {*video_ids, *filter(None, (video.id for video in Published.load(layout).videos))}
    doomed = [layout.video(each.name).proxy if each.name in kept else each for each in layout.videos.glob("*/")]
    folders = [layout.jobs, *(layout.video(video).jobs for video in kept)]
    journals = [layout.published_entries, *(path for each in folders for path in each.glob(f"*{STORE_JOURNAL}"))]
    used = {entry for path in journals if path.exists() for entry in path.read_text().split()}
    for kind in layout.store.glob("*/"):
        if kind.name not in (CAPTIONS, DESCRIPTIONS):
            entries = ((entry, entry.relative_to(layout.store).as_posix()) for entry in kind.glob("*/*/*"))
            doomed += [entry for entry, name in entries if kind.name == PROXIES or name not in used]
    doomed += layout.videos.glob(f"*/{PARTIAL_PREFIX}*")
    return sum(_free(path) for path in doomed)


def _free(path: Path) -> int:
    files = [file.lstat() for file in (path, *path.rglob("*")) if file.is_file()]
    remove(path)
    return sum(file.st_size for file in files if file.st_nlink == 1)
