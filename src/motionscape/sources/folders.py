"""The videos in a folder."""

import errno
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from motionscape.core.errors import RunError
from motionscape.core.layout import Layout
from motionscape.core.progress import console

SUFFIXES = ".mp4 .m4v .mov .mkv .webm .avi .ts .mts .m2ts .mpg .mpeg .mxf .wmv .flv .ogv .3gp .h264 .h265 .hevc"
VIDEO_SUFFIXES = frozenset(SUFFIXES.split())  # .LRF and .LRV previews are not among them
HOUSEKEEPING_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found", "#recycle"}
SPECIAL_FILES = {stat.S_IFIFO: "a named pipe (FIFO)", stat.S_IFSOCK: "a socket"}


def is_video_name(name: str) -> bool:
    return f".{name.rpartition('.')[2].lower()}" in VIDEO_SUFFIXES


def videos_in(folder: Path, output: Path) -> Iterator[Path]:
    """Recursively and in name order, leaving out hidden files and the results of this or any other run."""
    seen = {output.resolve()} - {folder.resolve()}
    for where, subfolders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        here = Path(where)
        if (real := here.resolve()) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        layout = Layout(here)
        ours = [layout.work, layout.dataset, layout.exports, layout.report, layout.experiments]
        skipped = {path.name for path in ours} if layout.work.name in subfolders and layout.run.exists() else set()
        subfolders[:] = sorted(name for name in {*subfolders} - skipped - HOUSEKEEPING_FOLDERS if name[0] != ".")
        for name in sorted(names):
            # A dangling link of any name may have led to a folder of videos.
            if name[0] == "." or not (is_video_name(name) or (here / name).is_symlink()):
                continue
            if fault := why_not_a_file(here / name):
                console.warning(f"Skipping {here / name}: {fault}.")
            elif is_video_name(name):
                yield here / name


def why_not_a_file(path: Path) -> str | None:
    """Opening a FIFO would wait for ever, and no such thing can be read twice."""
    try:
        mode = path.stat().st_mode
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP) and path.is_symlink():
            return f"it is a link to {path.readlink()}, which is not there"
        raise RunError(f"{path} can't be read: {error.strerror}.") from None
    return None if stat.S_ISREG(mode) else f"it is {SPECIAL_FILES.get(stat.S_IFMT(mode), 'a device')}, not a file"


def _refuse(error: OSError) -> None:
    raise RunError(f"The folder {error.filename} can't be read: {error.strerror}.")
