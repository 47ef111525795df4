"""The motion columns of a clip."""

import numpy as np
import pyarrow as pa

from motionscape.cameras import Trajectory
from motionscape.core.arrays import Array
from motionscape.motion.labels import timed_labels
from motionscape.motion.rates import measure_rates
from motionscape.motion.sentence import WORDS
from motionscape.records.columns import Column

_TIMED_LABEL = pa.struct([("label", pa.string()), ("start_s", pa.float64()), ("end_s", pa.float64())])

COLUMNS = [
    Column("speed_mean", pa.float64(), "Mean speed of the camera, in scene depths a second"),
    Column("speed_max", pa.float64(), "Highest speed over half a second, in scene depths a second"),
    Column("path_length", pa.float64(), "Distance flown, in median scene depths"),
    Column("turn_rate_mean", pa.float64(), "Mean rate of turning about any axis, in degrees a second"),
    Column("turn_rate_max", pa.float64(), "Highest rate of turning over half a second, in degrees a second"),
    Column("yaw_rate_mean", pa.float64(), "Mean rate of turning left or right, in degrees a second"),
    Column("pitch_rate_mean", pa.float64(), "Mean rate of tilting up or down, in degrees a second"),
    Column("roll_rate_mean", pa.float64(), "Mean rate of rolling either way, in degrees a second"),
    Column("zoom_ratio", pa.float64(), "Longest focal length over the shortest; 1 without a zoom"),
    Column("camera_pitch", pa.float64(), "Median angle of the view above the horizon, in degrees; null without `up`"),
    Column("motion_tags", pa.list_(pa.string()), f"The labels that hold at some time, of: {', '.join(WORDS)}"),
    Column("motion_labels", pa.list_(_TIMED_LABEL), "When each label holds, in seconds from the clip's first frame"),
]


def motion_columns(trajectory: Trajectory) -> dict[str, object]:
    """A value for each of COLUMNS; all null for a single frame."""
    if trajectory.time_s[-1] == trajectory.time_s[0]:
        return dict.fromkeys(column.name for column in COLUMNS)
    rates = measure_rates(trajectory)
    labels = timed_labels(rates)

    def mean(rate: Array) -> float:
        return float(np.average(np.abs(rate), weights=rates.step_s))

    return {
        "speed_mean": mean(rates.speed),
        "speed_max": float(rates.speed.max()),
        "path_length": float(rates.world_speed @ rates.step_s / np.median(trajectory.scene_depth)),
        "turn_rate_mean": mean(rates.turn_rate),
        "turn_rate_max": float(rates.turn_rate.max()),
        "yaw_rate_mean": mean(rates.turning[:, 0]),
        "pitch_rate_mean": mean(rates.turning[:, 1]),
        "roll_rate_mean": mean(rates.turning[:, 2]),
        "zoom_ratio": float(trajectory.intrinsics[:, 0].max() / trajectory.intrinsics[:, 0].min()),
        "camera_pitch": _median_pitch_deg(trajectory),
        "motion_tags": [name for name in WORDS if any(label.name == name for label in labels)],
        "motion_labels": [{"label": label.name, "start_s": label.start_s, "end_s": label.end_s} for label in labels],
    }


def _median_pitch_deg(trajectory: Trajectory) -> float | None:
    if trajectory.up is None:
        return None
    rise = np.median(trajectory.cam_to_world[:, :3, 2] @ trajectory.up)
    return float(np.degrees(np.arcsin(np.clip(rise, -1, 1))))
