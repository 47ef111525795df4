"""A clip's row and cameras, for some of its frames at another size."""

from fractions import Fraction
from pathlib import Path

import numpy as np

from motionscape.cameras import PixelMap, Trajectory
from motionscape.core.arrays import Array
from motionscape.outputs.release.package import Row
from motionscape.records.proxy import Crop, size_columns
from motionscape.timeline import Timeline, nearest


def adapted_columns(row: Row, time_s: Array, rows: Array, size: tuple[int, int]) -> tuple[Row, Fraction]:
    """The columns that change, and the rate at which the clip plays. `time_s` is of all the released rows."""
    columns: Row = {**size_columns(Crop.from_row(row), (row["width"], row["height"]), size)}
    if len(rows) == row["frames"]:
        return columns, Fraction(row["fps"]).limit_denominator(1001)
    times = time_s[rows] - time_s[rows[0]]
    timeline = Timeline(np.append(times, times[-1] + np.diff(times).mean()))
    rate = timeline.steady_rate(timeline.whole)
    columns |= {"frames": len(rows), "seconds": timeline.seconds(timeline.whole), "fps": float(rate)}
    columns["frame_times_s"] = None if timeline.is_steady(timeline.whole, rate) else times.tolist()
    if row.get("flow_pairs"):
        pairs = [
            pair | {end: int(nearest(rows, pair[end])) for end in ("from_frame", "to_frame")}
            for pair in row["flow_pairs"]
        ]
        columns["flow_pairs"] = [pair for pair in pairs if pair["to_frame"] > pair["from_frame"]]
    return columns, rate


def write_adapted_cameras(path: Path, released: Path, rows: Array, resize: PixelMap) -> None:
    whole = Trajectory.load(released)
    kept = whole.take(rows).mapped(resize)
    with np.load(released) as file:
        extras = {name: file[name] for name in file if name not in vars(whole)}
    if len(kept) < len(whole):
        if "points" in extras:
            extras["points"] = kept.normalise_points(extras["points"]).astype(np.float32)
        if "depth" in extras:
            is_kept = np.isin(extras["depth_frames"], rows)
            extras["depth"] = (extras["depth"][is_kept] / np.median(kept.scene_depth)).astype(np.float32)
            extras["depth_frames"] = np.searchsorted(rows, extras["depth_frames"][is_kept])
        kept = kept.normalised()
    kept.save(path, **extras)
