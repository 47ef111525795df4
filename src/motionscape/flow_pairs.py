"""What the flow stage measured, pair of frames by pair, and its mean over any range of frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from motionscape.core.arrays import Array, ArrayRecord
from motionscape.records.columns import Column
from motionscape.timeline import Span

FPS = 5
SIZE = (854, 480)
# The paper's Table 2, measured with raft_small.
PUBLISHED = {"VisDrone": 12.663, "UAVid": 9.745, "Zurich Urban MAV": 4.416, "TartanAir": 41.856, "MotionScape": 36.630}
_LISTED = [("from_frame", "i4"), ("to_frame", "i4"), ("seconds", "f4"), ("flow", "f4")]
PAIR = np.dtype([*_LISTED, ("support", "f4")])

COLUMNS = [
    Column("flow_mean", pa.float64(), "Mean optical flow, in pixels at 854×480 and 5 fps."),
    Column("flow_estimator", pa.string(), "What measured the flow."),
    Column(
        "flow_support",
        pa.float64(),
        "Share of the picture with texture that confirms the flow; the rest is inferred. Null with `ptlflow`.",
    ),
    Column(
        "flow_pairs",
        pa.list_(pa.struct([(name, pa.from_numpy_dtype(np.dtype(kind))) for name, kind in _LISTED])),
        "Flow over time, in the unit of `flow_mean`: two frames of the clip, the seconds between them and their flow.",
    ),
]


@dataclass(frozen=True)
class FlowPairs(ArrayRecord):
    estimator: str | Array  # its name, which loads as an array
    pairs: Array  # rows of PAIR, in order; within a segment, each starts on the frame where the last one ended

    def columns(self, span: Span) -> dict[str, object]:
        """For a span inside one segment. A single frame has no flow."""
        pairs = _within(self.pairs, span)
        return {
            "flow_mean": _mean(pairs, "flow"),
            "flow_estimator": str(self.estimator),
            "flow_support": _mean(pairs, "support"),
            "flow_pairs": [{name: pair[name].item() for name, _ in _LISTED} for pair in pairs],
        }


def flow_mean(flow_pairs: Sequence[Mapping[str, float]] | None, frames_of_clip: Span) -> float | None:
    """For a part of a clip, from the `flow_pairs` of its row. None if the stage was off."""
    rows = [] if flow_pairs is None else [tuple(pair[name] for name, _ in _LISTED) for pair in flow_pairs]
    return _mean(_within(np.array(rows, _LISTED), frames_of_clip), "flow")


def _within(pairs: Array, span: Span) -> Array:
    """Cut to the span, and numbered from its start."""
    first, last = (np.clip(pairs[end], span.start_frame, span.end_frame - 1) for end in ("from_frame", "to_frame"))
    inside = last > first
    pairs, first, last = pairs[inside], first[inside], last[inside]
    pairs["seconds"] *= (last - first) / (pairs["to_frame"] - pairs["from_frame"])
    pairs["from_frame"], pairs["to_frame"] = first - span.start_frame, last - span.start_frame
    return pairs


def _mean(pairs: Array, name: str) -> float | None:
    if not len(pairs) or np.isnan(pairs[name]).any():
        return None
    return float(np.average(pairs[name].astype(float), weights=pairs["seconds"]))
