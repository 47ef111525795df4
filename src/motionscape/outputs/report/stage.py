"""Writes the report: one page with the table inside it, and files that it loads when they are looked at."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from motionscape.api import Clips, open_dataset
from motionscape.config.root import Config
from motionscape.core.files import read_json
from motionscape.core.hashing import digest
from motionscape.core.layout import Layout
from motionscape.core.owned_folder import OwnedFolder, owned_folder
from motionscape.core.progress import progress
from motionscape.core.versions import VERSIONS
from motionscape.flow_pairs import PUBLISHED
from motionscape.outputs.report.scene import scene
from motionscape.outputs.report.scripts import delivery, link_experiments, page_json
from motionscape.outputs.report.timelines import write_timeline
from motionscape.records.custom_columns import meanings
from motionscape.records.export_summary import SUMMARY_FILE, ExportSummary
from motionscape.records.schema import CLIP_COLUMNS
from motionscape.records.tally import Tally
from motionscape.records.thumbnails import tile_count
from motionscape.sources.source import Source

PAGE = Path(__file__).with_name("page")
UNSHOWN = re.compile(r"cameras|(video|cameras|source)_sha256|caption_(scene|light|motion)")
EXACT = ("start_s", "end_s", "fps")  # other measures keep four digits


def write_report(layout: Layout, sources: Sequence[Source], config: Config) -> None:
    clips, sources = open_dataset(layout.root), sorted(sources, key=lambda source: source.name)
    with owned_folder(layout.report) as folder:
        data = {
            "sources": [
                write_timeline(folder, source, layout.video(source.id), config.relevance.enabled)
                for source in progress(sources, len(sources), "timelines")
            ],
            "scenes": _write_scenes(folder, clips),
            "tally": asdict(read_json(layout.tally, Tally)) | {"video_ids": None},
            "threshold": config.relevance.threshold,
            "exports": {
                name: asdict(read_json(layout.exports / name / SUMMARY_FILE, ExportSummary))
                for name in config.export.formats
                if name != "release"
            },
        }
        folder.write("index.html", page(clips.table, data))
    link_experiments(layout)


def page(table: pa.Table, data: dict[str, Any]) -> str:
    shown = [field.name for field in table.schema if _is_plain(field.type) and not UNSHOWN.fullmatch(field.name)]
    columns = {name: _column(name, table[name]) for name in shown}
    columns["motion_tags"] = _column("motion_tags", pc.binary_join(table["motion_tags"], " "))
    lengths = zip(*(table[name].to_pylist() for name in ("frames", "start_s", "end_s")), strict=True)
    data = data | {
        "columns": columns,
        "tiles": [tile_count(frames, end_s - start_s) for frames, start_s, end_s in lengths],
        "meanings": {column.name: column.meaning.replace("`", "") for column in CLIP_COLUMNS} | meanings(table.schema),
        "published": PUBLISHED,
    }

    def included(match: re.Match[str]) -> str:
        return page_json(data) if match[1] == "data" else (PAGE / match[1]).read_text(encoding="utf-8")

    return re.sub(r"/\* include (\S+) \*/", included, (PAGE / "index.html").read_text(encoding="utf-8"))


def _is_plain(kind: pa.DataType) -> bool:
    return _is_text(kind) or pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)


def _is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def _column(name: str, values: pa.ChunkedArray) -> dict[str, Any]:
    if _is_text(values.type):
        coded = values.combine_chunks().dictionary_encode()
        return {"words": coded.dictionary.to_pylist(), "values": coded.indices.to_pylist()}
    numbers = values.to_pylist()
    if pa.types.is_floating(values.type):
        digits = 10 if name in EXACT else 4
        numbers = [float(f"{n:.{digits}g}") if n is not None and math.isfinite(n) else None for n in numbers]
    return {"values": numbers}


def _write_scenes(folder: OwnedFolder, clips: Clips) -> list[str]:
    """Each is named after what it is made from, so that a rerun writes only the new ones."""
    names, inputs = [], ["cameras", "cameras_sha256", "fps", "crop_width", "crop_height", "flow_pairs", "motion_labels"]
    for clip in progress(Clips(clips.root, clips.table.select(inputs)), len(clips), "clips"):
        name = digest(clip.row, VERSIONS["report"])[:14]
        names.append(name)
        if not folder.claim(path := f"scenes/{name[:2]}/{name}.js").exists():
            folder.write(path, delivery(scene(clip)))
    return names
