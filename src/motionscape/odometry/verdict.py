"""The quality gate: which frames of a solution can be trusted. The same for every back end."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from motionscape.arrays import Array
from motionscape.cameras import Trajectory
from motionscape.config.pose import GateSettings
from motionscape.odometry.solution import JUDGED_SIZE, Piece, Solution
from motionscape.timeline import Span, Timeline, runs

TOO_FEW_TRACKS = "too little of the scene can be tracked"
POOR_FIT = "the camera path does not fit the picture"
POSITION_JUMP = "the camera path jumps"
SCALE_JUMP = "the scale of the camera path jumps"
SCALE_UNLINKED = "the scale of the camera path can't be carried across"
MAYBE_ZOOM = "a zoom can't be told from forward flight"
TOO_SHORT = "the stable part of the camera path is too short"
MOSTLY_UNSTABLE = "the camera path fails too often around here"

LEAST_MOVE_PX = 0.5  # a path that shifts the scene by less is noise


@dataclass(frozen=True)
class Part:
    """Frames that passed."""

    span: Span  # counted from the segment's start
    piece: Piece

    @property
    def rows(self) -> slice:
        return self.span.shifted(-self.piece.first).rows

    def trajectory(self, solution: Solution) -> Trajectory:
        """In the piece's world, and without a movement that is too small to have been measured."""
        trajectory = self.piece.trajectory.take(self.rows)
        focal_px = (
            np.median(trajectory.intrinsics[:, 0]) * JUDGED_SIZE / max(solution.picture_width, solution.picture_height)
        )
        extent = np.linalg.norm(np.ptp(trajectory.cam_to_world[:, :3, 3], axis=0)) / np.median(trajectory.scene_depth)
        if extent * focal_px >= LEAST_MOVE_PX:
            return trajectory
        cam_to_world = trajectory.cam_to_world.copy()
        cam_to_world[:, :3, 3] = cam_to_world[0, :3, 3]
        return replace(trajectory, cam_to_world=cam_to_world)


def judge(
    solution: Solution, span: Span, timeline: Timeline, settings: GateSettings, min_seconds: float
) -> tuple[list[Part], list[tuple[Span, str]]]:
    """Parts and reasons that tile `span`. Frames, in `timeline` too, are counted from the segment's start."""
    reasons, parts = np.full(len(solution.repeated), solution.gap_reason, object), []
    for piece in solution.pieces:
        faults = reasons[piece.span.rows]
        faults[:] = _faults(piece, settings)
        for run in runs(faults == ""):
            if kept := run.shifted(piece.first).overlap(span):
                if timeline.lasts(kept, min_seconds) and len(kept) > 1:
                    parts.append(Part(kept, piece))
                else:
                    reasons[kept.rows] = TOO_SHORT
    reasons = reasons[span.rows]
    rejected = [(run.shifted(span.start_frame), why) for why in set(reasons) - {""} for run in runs(reasons == why)]
    return parts, sorted(rejected)


def _faults(piece: Piece, settings: GateSettings) -> Array:
    """For each frame, why it fails, or nothing."""
    evidence, time_s = piece.evidence, piece.trajectory.time_s
    half = max(round(0.15 * (len(time_s) - 1) / max(time_s[-1] - time_s[0], 1e-6)), 1)
    support = np.append(evidence.support[1:2], evidence.support[1:]) if len(time_s) > 1 else evidence.support
    change = np.where(evidence.scale_links >= 5, np.abs(evidence.scale_change), 0)
    tests = {
        MAYBE_ZOOM: evidence.flat_zoom > settings.max_flat_zoom,
        SCALE_JUMP: change > np.log(settings.max_scale_ratio),
        POSITION_JUMP: evidence.jump_px > settings.max_jump_px,
        POOR_FIT: ~(_running_median(evidence.error_px, half) <= settings.max_error_px),
        TOO_FEW_TRACKS: support < settings.min_tracks,
    }
    faults = np.full(len(time_s), "", object)
    for reason, failed in tests.items():
        faults[failed] = reason
    return faults


def _running_median(values: Array, half: int) -> Array:
    return np.median(sliding_window_view(np.pad(values, half, mode="edge"), 2 * half + 1), axis=1)
