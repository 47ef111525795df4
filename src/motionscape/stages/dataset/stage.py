"""Links every clip into the dataset, writes the tables, and removes what is no longer part of it."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from motionscape.config.root import Config
from motionscape.core.files import PARTIAL_PREFIX, link, read_json, remove
from motionscape.core.layout import Layout, span_file
from motionscape.core.progress import progress
from motionscape.core.tables import table_writer
from motionscape.records.ledger import Ledger
from motionscape.records.proxy import VideoInfo
from motionscape.records.schema import REJECTED_COLUMNS, cameras_name, clip_schema, published_name, schema, video_name
from motionscape.records.tally import Tally
from motionscape.sources.source import YES, Source
from motionscape.sources.urls import without_credentials
from motionscape.stages.dataset.selection import Selection

OUR_FILE = re.compile(r"[0-9a-f]{12}_\d{7,}_\d{7,}\.(mp4|npz)")


def assemble(layout: Layout, sources: Sequence[Source], config: Config) -> Tally:
    sources = sorted(sources, key=lambda source: source.name)
    tally, published = Tally([source.id for source in sources]), set[str]()
    selection, numbers = Selection(layout, sources, config.selection), itertools.count()
    with (
        table_writer(layout.metadata, clip_schema(sources)) as add_clip,
        table_writer(layout.rejected, schema(REJECTED_COLUMNS)) as add_rejected,
    ):
        for source in progress(sources, len(sources), "videos"):
            files = layout.video(source.id)
            ledger, info = Ledger.load(files.ledger), read_json(files.info, VideoInfo)
            tally.count(source.name, ledger, info.fault)
            for row in ledger.rejected:
                add_rejected(row | {"source": source.name})
            for row in ledger.clips:
                row |= selection.columns(next(numbers)) | {"source": source.name, "source_sha256": info.content_hash}
                if config.clips.videos:
                    row["video_sha256"] = span_file(files.clips, row["start_frame"], ".sha256").read_text()
                for wanted, column, made_in, name in (
                    (config.clips.videos, "file_name", files.clips, video_name(row["clip_id"])),
                    (config.pose.enabled, "cameras", files.spans, cameras_name(row["clip_id"])),
                ):
                    if wanted:
                        link(span_file(made_in, row["start_frame"], Path(name).suffix), layout.dataset / name)
                        published.add(name)
                        row[column] = name
                add_clip(row | info.details | _sheet_values(source, row["start_frame"], row["start_s"]))
    _remove_stale(layout, published)
    return tally


def _sheet_values(source: Source, start_frame: int, start_s: float) -> dict[str, Any]:
    """Segments end where rows do, so a clip's first frame decides.

    Where rows overlap, the first one listed wins; but any of them can keep the video from being published.
    """
    values: dict[str, str] = {}
    for excerpt in source.excerpts:
        if excerpt.time_range.contains(start_frame, start_s):
            for header, cell in excerpt.columns.items():
                if (name := published_name(header)) not in values or (name == "publish" and cell.lower() not in YES):
                    values[name] = without_credentials(cell)
    return values


def _remove_stale(layout: Layout, published: set[str]) -> None:
    """Knows the workflow's files by their names, so anything that the user put here stays."""
    for path in [*layout.root.glob(f"{PARTIAL_PREFIX}*"), *layout.dataset.glob(f"{PARTIAL_PREFIX}*")]:
        remove(path)
    for folder in (*layout.dataset.glob("videos/??/"), *layout.dataset.glob("cameras/??/")):
        for path in list(folder.iterdir()):
            is_ours = OUR_FILE.fullmatch(path.name) or path.name.startswith(PARTIAL_PREFIX)
            if is_ours and path.relative_to(layout.dataset).as_posix() not in published:
                remove(path)
        if not any(folder.iterdir()):
            folder.rmdir()
