"""Each source's kept and rejected spans, their thumbnails, and its relevance over time."""

from collections import Counter
from typing import Any

import numpy as np

from motionscape.core.files import read_json
from motionscape.core.layout import VideoFiles, span_file
from motionscape.core.owned_folder import OwnedFolder
from motionscape.outputs.report.scripts import delivery
from motionscape.records.ledger import Ledger
from motionscape.records.proxy import FrameTable, VideoInfo
from motionscape.records.scores import RelevanceScores
from motionscape.records.thumbnails import tile_count
from motionscape.sources.source import Source

MOST_CURVE_POINTS = 1200


def write_timeline(folder: OwnedFolder, source: Source, files: VideoFiles, with_relevance: bool) -> dict[str, Any]:
    """Returns the little that the page needs before it shows this source."""
    ledger, info = Ledger.load(files.ledger), read_json(files.info, VideoInfo)
    spans, dropped = [], Counter[str]()
    for row in sorted([*ledger.clips, *ledger.rejected], key=lambda row: row["start_frame"]):
        start, frames, seconds = (
            row["start_frame"],
            row["end_frame"] - row["start_frame"],
            row["end_s"] - row["start_s"],
        )
        if not frames:
            continue
        folder.copy(f"thumbnails/{source.id}/{start}.jpg", span_file(files.spans, start, ".jpg"))
        shown = {name: row[name] for name in ("start_frame", "start_s", "end_s", "stage", "reason") if name in row}
        spans.append(shown | {"tiles": tile_count(frames, seconds)})
        if "reason" in row:
            dropped[f"{row['stage']}: {row['reason']}"] += seconds
    curve = _relevance_curve(files) if with_relevance and spans else []
    folder.write(f"sources/{source.id}.js", delivery({"spans": spans, "relevance": curve}))
    return {
        "id": source.id,
        "name": source.name,
        "size": info.size,
        "fault": info.fault,
        "seconds": spans[-1]["end_s"] if spans else 0,
        "kept_s": round(sum(row["seconds"] for row in ledger.clips), 3),
        "clips": len(ledger.clips),
        "dropped_s": {cause: round(seconds, 3) for cause, seconds in dropped.items()},
    }


def _relevance_curve(files: VideoFiles) -> list[list[float]]:
    scores = RelevanceScores.load(files.relevance)
    points = np.column_stack([FrameTable.load(files.frames).edges_s[scores.frames], scores.score])
    if len(points) > MOST_CURVE_POINTS:
        points = np.array([part.mean(axis=0) for part in np.array_split(points, MOST_CURVE_POINTS)])
    return points.round(2).tolist()
