"""Clears the way for a new dataset without losing a file that the user made or edited."""

import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq

from motionscape.core.errors import RunError
from motionscape.core.files import remove_partials, remove_stale, sha256, stamp
from motionscape.core.layout import Layout
from motionscape.core.owned_folder import set_aside
from motionscape.core.terminal import counted, printable
from motionscape.records.published import Published

OUR_FILE = re.compile(r"[0-9a-f]{12}_\d{7,}_\d{7,}\.(mp4|npz)")
CHECKSUM_COLUMNS = {"file_name": "video_sha256", "cameras": "cameras_sha256"}


def begin_replacing(layout: Layout, coming: Published, prune: bool) -> None:
    """Until the new table is on record, the videos and columns of both count as published."""
    earlier = Published.load(layout)
    were_readable = {video.name for video in earlier.videos if video.is_readable}
    lost = [each.name for each in coming.videos if not each.is_readable and each.name in were_readable]
    if lost and not prune:
        raise RunError(
            f"{counted(len(lost), 'published video')} can no longer be read, such as {printable(lost[0])}. The dataset "
            "stands as it was. To drop them, name them under `exclude`, or run again with --set prune=true."
        )
    _set_aside_edited(layout, earlier)
    videos = dict.fromkeys([*earlier.videos, *coming.videos])
    Published(list(videos), sorted({*earlier.column_stages, *coming.column_stages})).save(layout)


def _set_aside_edited(layout: Layout, earlier: Published) -> None:
    """Only files that are newer than the last publication are read."""
    if not earlier.metadata_sha256:
        return  # that was cut short, so files that differ from the table may well be ours
    published_ns = stamp(layout.published)[1]
    with suppress(pa.ArrowException):  # the user's table may be beyond reading
        table = pq.read_table(layout.metadata, columns=[*CHECKSUM_COLUMNS, *CHECKSUM_COLUMNS.values()])
        for names, checksums in CHECKSUM_COLUMNS.items():
            for name, checksum in zip(table[names].to_pylist(), table[checksums].to_pylist(), strict=True):
                path = layout.dataset / (name or "")
                is_ours = OUR_FILE.fullmatch(path.name) and ".." not in path.parts and path.is_file()
                if is_ours and stamp(path)[1] >= published_ns and sha256(path) != checksum:
                    set_aside(layout.dataset, name)
    if sha256(layout.metadata) != earlier.metadata_sha256:
        set_aside(layout.dataset, layout.metadata.name)


def remove_unlisted(layout: Layout, names: set[str]) -> None:
    """Knows the workflow's files by their names, so anything that the user put here stays."""
    folders = [*layout.dataset.glob("videos/??/"), *layout.dataset.glob("cameras/??/")]
    remove_partials([layout.root, layout.dataset, *folders])
    ours = (path for folder in folders for path in folder.iterdir() if OUR_FILE.fullmatch(path.name))
    remove_stale(layout.dataset, {path.relative_to(layout.dataset).as_posix() for path in ours} - names)
