"""The paper's Table 2: the mean flow of this dataset, beside others and beside the published values."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from matplotlib.figure import Figure

from motionscape.core.errors import RunError
from motionscape.core.files import atomic
from motionscape.flow_pairs import PUBLISHED
from motionscape.outputs.experiments.other_datasets import DatasetFlow
from motionscape.outputs.experiments.page import BLUE, GREY, Page, Table, draw_bars, write_csv
from motionscape.outputs.experiments.sampling import Mean, drawn

PUBLISHED_ESTIMATOR = "torchvision raft_small"
NOTES = [
    "Compare rows that share an estimator. One that sees only the two frames of a pair can lose fast flight "
    "and read lower than “dis”, which follows the frames in between.",
    "Other datasets are measured whole, so their cuts and black bars count.",
]


def write_flow_statistics(
    folder: Path, metadata: Path, others: Sequence[DatasetFlow], sample: int | None, seed: int
) -> None:
    rows = pq.read_table(metadata, columns=["clip_id", "file_name", "flow_mean", "flow_estimator"]).to_pylist()
    rows = drawn((row for row in rows if row["flow_mean"] is not None), lambda row: row["clip_id"], sample, seed)
    if not rows:
        raise RunError(
            "Flow statistics need clips with a flow_mean, but the dataset is empty or flow.enabled is false."
        )
    own = DatasetFlow("This dataset", rows[0]["flow_estimator"], {row["clip_id"]: row["flow_mean"] for row in rows}, {})
    measured = [own, *others]
    entries = [(each.name, each.estimator, "measured", Mean.of(list(each.clips.values()))) for each in measured]
    entries += [(name, PUBLISHED_ESTIMATOR, "published", Mean(value)) for name, value in PUBLISHED.items()]

    table = Table(
        "table",
        "Mean optical flow",
        ["Dataset", "Mean flow (px)", "Clips", "Estimator", "Origin"],
        [[name, mean.text(3), str(mean.clips or ""), estimator, origin] for name, estimator, origin, mean in entries],
        [{"dataset": name, "estimator": by, "origin": origin} | mean.fields for name, by, origin, mean in entries],
    )
    plot = Figure((9, 0.9 + 0.36 * len(entries)), layout="constrained")
    draw_bars(
        plot.subplots(),
        "Mean flow in pixels: measured here in blue, published in grey",
        [f"{name} ({estimator})" for name, estimator, _, _ in entries],
        [mean for *_, mean in entries],
        [BLUE] * len(measured) + [GREY] * len(PUBLISHED),
    )
    which = f"up to {sample} clips of each dataset, drawn with seed {seed}" if sample else "all clips"
    summary = f"At 854×480 and 5 fps: the mean over pixels, then pairs of frames, then {which}; ± is a 95% interval."
    left_out = [f"Left out of {each.name}: {clip}: {why}." for each in others for clip, why in each.left_out.items()]
    with atomic(folder) as partial:
        partial.mkdir()
        clips = [(each.name, clip, value) for each in measured for clip, value in each.clips.items()]
        write_csv(partial / "clips.csv", [{"dataset": name, "clip": clip, "flow_mean": px} for name, clip, px in clips])
        Page("Flow statistics", summary, [table], plot, NOTES + left_out, _examples(rows)).write(partial)


def _examples(rows: list[dict[str, Any]]) -> list[tuple[str, str]]:
    ranked = sorted((row for row in rows if row["file_name"]), key=lambda row: row["flow_mean"])
    places = {len(ranked) // 2: "Median", 0: "Slowest", len(ranked) - 1: "Fastest"}
    return [
        (f"../../dataset/{row['file_name']}", f"{places[place]}: {row['clip_id']}, {row['flow_mean']:.1f} px")
        for place, row in enumerate(ranked)
        if place in places
    ]
