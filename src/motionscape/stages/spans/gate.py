"""Applies the pose gate to a span, and describes each part that passes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from motionscape.cameras import Trajectory
from motionscape.config.pose import GateSettings
from motionscape.core.arrays import Array
from motionscape.poses.false_motion.checks import DRIFTING_SKY, MotionChecks, checks_path
from motionscape.poses.gate.decision import Part, apply_gate
from motionscape.poses.solution import Solution, depth_path, solution_path, solved_spans
from motionscape.timeline import Rejection, Span, Timeline, runs

MOST_POINTS = 3000
HOVER_TURN_DEG = 3.0
ABRUPT_RATIO, ABRUPT_WITHIN_S, LEAST_SPEED = 1.5, 0.15, 0.02


@dataclass(frozen=True)
class PosedPart:
    span: Span
    trajectory: Trajectory  # normalised, in the clip's pixels
    arrays: dict[str, Array]  # saved beside it
    columns: dict[str, object]


def posed_parts(
    folder: Path, span: Span, timeline: Timeline, settings: GateSettings, min_seconds: float
) -> tuple[list[PosedPart], list[Rejection]]:
    """Parts and rejections that tile `span`, which lies inside one of the segments solved in `folder`."""
    if not span:
        return [], []
    segment = next(solved for solved in solved_spans(folder) if solved.overlap(span) == span)
    solution, start = Solution.load(solution_path(folder, segment)), segment.start_frame
    checks, timeline = MotionChecks.load(checks_path(folder, segment)), Timeline(timeline.edges_s[start:])
    parts, rejected = _gated(solution, checks, span.shifted(-start), timeline, settings, min_seconds)
    posed = []
    for part in parts:
        trajectory = part.trajectory(solution)
        arrays = {"points": _points(part, trajectory), "overlay_mask": solution.overlay_mask}
        arrays |= _depth_maps(depth_path(folder, segment), part, trajectory)
        trajectory = trajectory.normalised()
        posed.append(PosedPart(part.span.shifted(start), trajectory, arrays, _columns(solution, part, trajectory)))
    return posed, [Rejection(frames.shifted(start), "trajectories", reason) for frames, reason in rejected]


def _gated(
    solution: Solution, checks: MotionChecks, span: Span, timeline: Timeline, settings: GateSettings, min_seconds: float
) -> tuple[list[Part], list[tuple[Span, str]]]:
    """As `apply_gate`, but false motion goes first: it fits a camera too well for the gate to see it."""
    rejected = [(span.overlap(frames), reason) for frames, reason in checks.without_camera() if span.overlap(frames)]
    parts = []
    for rest in span.without([frames for frames, _ in rejected]):
        passed, failed = apply_gate(solution, rest, timeline, settings, min_seconds)
        rejected += failed
        for part in passed:
            if checks.only_sky_drifts and _moves(part.trajectory(solution)):
                rejected.append((part.span, DRIFTING_SKY))
            else:
                parts.append(part)
    return parts, sorted(rejected)


def _moves(trajectory: Trajectory) -> bool:
    return bool(np.ptp(trajectory.cam_to_world[:, :3, 3], axis=0).max() > 1e-9)


def _points(part: Part, trajectory: Trajectory) -> Array:
    rows = part.piece.point_rows
    points = part.piece.points[(rows >= part.rows.start) & (rows < part.rows.stop)]
    return trajectory.normalise_points(points[:: len(points) // MOST_POINTS + 1]).astype(np.float32)


def _depth_maps(path: Path, part: Part, trajectory: Trajectory) -> dict[str, Array]:
    """A back end's depth maps, for the frames of this part and at its scale."""
    if not path.exists():
        return {}
    with np.load(path) as file:
        frames = file["depth_frames"] - part.span.start_frame
        inside = (frames >= 0) & (frames < len(part.span))
        maps = {name: values[inside] for name, values in file.items()}
    depth = maps["depth"].astype(np.float32) / np.float32(np.median(trajectory.scene_depth))
    return maps | {"depth_frames": frames[inside], "depth": depth}


def _columns(solution: Solution, part: Part, trajectory: Trajectory) -> dict[str, object]:
    evidence, repeated = part.piece.evidence.take(part.rows), solution.repeated[part.span.rows]
    lens = trajectory.lens(len(trajectory) // 2)
    sides = lens.rays(lens.intrinsics[2:] + np.outer((-0.5, 0.5), (solution.picture_width, 0)))
    turned_deg = np.degrees(np.arccos(np.clip((np.trace(trajectory.cam_to_world, axis1=1, axis2=2) - 2) / 2, -1, 1)))
    rotation_only = "rotation" if turned_deg.max() > HOVER_TURN_DEG else "hover"
    return {
        "pose_backend": solution.backend,
        "camera_movement": "moving" if _moves(trajectory) else rotation_only,
        "fov_deg": float(np.degrees(np.arccos(sides[:, 2]).sum())),
        "focal_determined": part.piece.focal_determined,
        "rolling_shutter_s": part.piece.readout_s,
        "pose_error_px": float(np.nanmedian(evidence.error_px)),
        "pose_error_max_px": float(np.nanmax(evidence.error_px)),
        "pose_excess_error": float(evidence.excess_error.max()),
        "pose_wide_error_px": part.wide_error_px,
        "pose_jump_px": float(np.nan_to_num(evidence.jump_px).max()),
        "pose_scale_ratio": float(np.exp(np.abs(evidence.scale_change).max())),
        "pose_scale_uncertainty": part.scale_uncertainty,
        "pose_tracks": int(evidence.support[1:].min()),
        "parallax_px": float(np.median(evidence.parallax_px)),
        "overlay_share": None if np.isnan(solution.overlay_share) else solution.overlay_share,
        "repeated_share": float(repeated[1:].sum() / len(repeated)),
        "speed_jumps": count_speed_jumps(trajectory.take(~repeated)),
    }


def count_speed_jumps(trajectory: Trajectory) -> int:
    """How often the speed changes faster than a drone can change it."""
    if len(trajectory) < 2:
        return 0
    intervals = np.diff(trajectory.time_s)
    steps = np.linalg.norm(np.diff(trajectory.cam_to_world[:, :3, 3], axis=0), axis=1)
    window = max(round(ABRUPT_WITHIN_S / np.median(intervals)), 3)
    if len(steps) < 2 * window:
        return 0
    speed = np.median(sliding_window_view(steps / intervals, window), axis=1)
    slower, faster = np.sort([speed[:-window], speed[window:]], axis=0)
    depth = trajectory.scene_depth[window : window + len(faster)]
    return len(runs(faster > ABRUPT_RATIO * slower + LEAST_SPEED * depth))
