"""Puts every clip into the dataset, writes the tables, and removes what is no longer part of it."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from motionscape.config.root import Config
from motionscape.core.files import link, read_json, sha256
from motionscape.core.layout import Layout, span_file
from motionscape.core.progress import progress
from motionscape.core.tables import table_writer
from motionscape.records.custom_columns import custom_fields, load_columns
from motionscape.records.ledger import Ledger
from motionscape.records.proxy import VideoInfo
from motionscape.records.published import Published, PublishedVideo
from motionscape.records.schema import REJECTED_COLUMNS, cameras_name, clip_schema, published_name, schema, video_name
from motionscape.records.tally import Tally
from motionscape.sources.edits import Edit
from motionscape.sources.source import YES, Source
from motionscape.sources.urls import without_credentials
from motionscape.stages.dataset.replacing import begin_replacing, remove_unlisted
from motionscape.stages.dataset.selection import Selection
from motionscape.stages.dataset.user_edits import UserEdits


def assemble(
    layout: Layout,
    sources: Sequence[Source],
    config: Config,
    edits: Sequence[Edit] = (),
    column_stages: Sequence[str] = (),
    prune: bool = False,
) -> Tally:
    """Readers may be at work meanwhile: new files come first, then the table is swapped, and old files go last."""
    sources = sorted(sources, key=lambda source: source.name)
    columns = _columns(layout, sources, column_stages)
    videos = [PublishedVideo.of(each, not read_json(layout.video(each.id).info, VideoInfo).fault) for each in sources]
    begin_replacing(layout, Published(videos, list(column_stages)), prune)
    tally, names = Tally([source.id for source in sources]), set[str]()
    selection, numbers = Selection(layout, sources, config.selection), itertools.count()
    user_edits = UserEdits(edits)
    with (
        table_writer(layout.metadata, columns) as add_clip,
        table_writer(layout.rejected, schema(REJECTED_COLUMNS)) as add_rejected,
    ):
        for source in progress(sources, len(sources), "videos"):
            files = layout.video(source.id)
            ledger, info = Ledger.load(files.ledger), read_json(files.info, VideoInfo)
            user_edits.apply(source.name, info.content_hash, files, ledger)
            tally.count(source.name, ledger, info.fault)
            starts = {row["start_frame"] for row in ledger.clips}
            custom = [load_columns(files.columns(stage), starts) for stage in column_stages]
            for row in ledger.rejected:
                add_rejected(row | {"source": source.name})
            for row in ledger.clips:
                start = row["start_frame"]
                row |= selection.columns(next(numbers)) | {"source": source.name, "source_sha256": info.content_hash}
                if config.clips.videos:
                    row["video_sha256"] = span_file(files.clips, start, ".sha256").read_text()
                for wanted, column, made_in, name in (
                    (config.clips.videos, "file_name", files.clips, video_name(row["clip_id"])),
                    (config.pose.enabled, "cameras", files.spans, cameras_name(row["clip_id"])),
                ):
                    if wanted:
                        link(span_file(made_in, start, Path(name).suffix), layout.dataset / name)
                        names.add(name)
                        row[column] = name
                for rows in custom:
                    row |= rows.get(start, {})
                add_clip(row | info.details | _sheet_values(source, start, row["start_s"]))
    Published(videos, list(column_stages), sha256(layout.metadata)).save(layout)
    remove_unlisted(layout, names)
    tally.idle_edits = user_edits.idle
    return tally


def _columns(layout: Layout, sources: Sequence[Source], column_stages: Sequence[str]) -> pa.Schema:
    columns = clip_schema(sources)
    for stage in column_stages:
        tables = (layout.video(source.id).columns(stage) for source in sources)
        columns = pa.schema([*columns, *custom_fields(tables, columns.names)], columns.metadata)
    return columns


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
