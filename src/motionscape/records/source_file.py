"""Where a source's video lies: at the user's own path, or where `download` put it."""

from dataclasses import dataclass, field
from pathlib import Path

from motionscape.core.errors import RunError
from motionscape.core.files import read_json
from motionscape.core.layout import VideoFiles


@dataclass(frozen=True)
class SourceFile:
    path: Path | None  # None if there is a fault
    size: int = 0
    details: dict[str, str | None] = field(default_factory=dict)  # columns: url, title, uploader, license, format
    fault: str | None = None  # why the site has no video to give


def find_source(files: VideoFiles, path: str | None, stamp: list[int]) -> SourceFile:
    """`stamp` is a user's file's size and date when the run began; work on other content must not be stored as its."""
    source = SourceFile(Path(path)) if path else read_json(files.download, SourceFile)
    if source.path is None:
        return source
    if not source.path.exists():
        raise RunError(f"{source.path} is gone." + ("" if path else " Run again with `-R download_video`."))
    status = source.path.stat()
    # Network file systems report dates with less precision on some hosts.
    if any(stamp) and (status.st_size != stamp[0] or abs(status.st_mtime_ns - stamp[1]) > 2e9):
        raise RunError(f"{source.path} changed during the run. Run again.")
    return source
