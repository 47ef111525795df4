"""Tracking, structure from motion and the gate in one call."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from motionscape.cameras import Lens, Trajectory
from motionscape.config.pose import GateSettings
from motionscape.core.arrays import Array, Image
from motionscape.poses.gate.decision import SCALE_UNCERTAIN, TOO_FEW_TRACKS, apply_gate
from motionscape.poses.gate.evidence import cross_validate
from motionscape.poses.solution import Estimate, Solution
from motionscape.poses.solver.solve import solve
from motionscape.poses.tracking.tracked_shot import TrackedShot
from motionscape.timeline import Timeline


@dataclass(frozen=True)
class Recovery:
    trajectory: Trajectory | None  # normalised, with a row for every frame; None if any frame failed
    reason: str | None = None  # why it failed


def build_solution(
    shot: TrackedShot, estimates: list[Estimate], backend: str, gap_reason: str = TOO_FEW_TRACKS
) -> Solution:
    pieces, mask = [cross_validate(shot, estimate) for estimate in estimates], shot.overlay_mask
    mask, share = (np.zeros((1, 1), bool), np.nan) if mask is None else (mask, float(mask.mean()))
    return Solution(backend, pieces, shot.repeated, mask, share, *shot.tracks.size, gap_reason)


def recover_trajectory(
    frames: Iterable[Image], time_s: Array, lens: Lens | None = None, settings: GateSettings | None = None
) -> Recovery:
    """Tracks, solves and gates grey frames of one shot, best at about 640 pixels. `lens` is in their pixels."""
    shot = TrackedShot.of(frames, np.asarray(time_s, float))
    solution = build_solution(shot, solve(shot, lens), "tracks")
    timeline = Timeline(np.append(time_s, time_s[-1]))
    parts, rejected = apply_gate(solution, timeline.whole, timeline, settings or GateSettings(), 0.0)
    if rejected or len(parts) > 1:
        return Recovery(None, max(rejected, key=lambda item: len(item[0]))[1] if rejected else SCALE_UNCERTAIN)
    return Recovery(parts[0].trajectory(solution).normalised())
