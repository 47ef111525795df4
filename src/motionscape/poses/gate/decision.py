"""The quality gate: which frames of a solution can be trusted. The same for every back end."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from motionscape.cameras import Trajectory
from motionscape.config.pose import GateSettings
from motionscape.core.arrays import Array
from motionscape.poses.gate.scale_cuts import certain_spans, scale_uncertainty
from motionscape.poses.solution import MIN_MOVE_PX, REFERENCE_SIZE_PX, Piece, Solution
from motionscape.timeline import Span, Timeline, runs

TOO_FEW_TRACKS = "too little of the scene can be tracked"
POOR_FIT = "the camera path does not fit the picture"
POSITION_JUMP = "the camera path jumps"
SCALE_JUMP = "the scale of the camera path jumps"
SCALE_UNLINKED = "the scale of the camera path can't be carried across"
SCALE_UNCERTAIN = "the scale of the camera path is too uncertain"
MAYBE_ZOOM = "a zoom can't be told from forward flight"
TOO_SLIGHT = "the movement is too slight to measure against the errors"
TOO_SHORT = "the stable part of the camera path is too short"

MIN_DRIFTING_EXTENT = 0.5  # scene depths; within less, a wrong scale misplaces the camera too little to cut for
CLEARLY_LINKED = 10
COASTING_S, COASTING_RATIO = 0.7, 1.6
MEDIAN_HALF_WINDOW_S = 0.15
JUMP_FLOOR_PX = 0.08


@dataclass(frozen=True)
class Part:
    """Frames that passed."""

    span: Span  # counted from the segment's start
    piece: Piece

    @property
    def rows(self) -> slice:
        return self.span.shifted(-self.piece.first).rows

    @property
    def wide_error_px(self) -> float:
        """The upper quartile; NaN if tracks are mostly too short to tell."""
        errors = self.piece.evidence.wide_error_px[self.rows]
        return float(np.nanpercentile(errors, 75)) if np.isfinite(errors).mean() > 0.25 else np.nan

    @property
    def scale_uncertainty(self) -> float:
        return scale_uncertainty(self.piece.evidence.scale_drift[self.rows])

    @property
    def extent(self) -> float:
        """The diagonal of the box around its path, in scene depths."""
        trajectory = self.piece.trajectory.take(self.rows)
        return np.linalg.norm(np.ptp(trajectory.cam_to_world[:, :3, 3], axis=0)) / np.median(trajectory.scene_depth)

    def trajectory(self, solution: Solution) -> Trajectory:
        """In the piece's world, and without a movement that is too small to have been measured."""
        trajectory = self.piece.trajectory.take(self.rows)
        focal_px = (
            np.median(trajectory.intrinsics[:, 0])
            * REFERENCE_SIZE_PX
            / max(solution.picture_width, solution.picture_height)
        )
        if self.extent * focal_px >= MIN_MOVE_PX:
            return trajectory
        cam_to_world = trajectory.cam_to_world.copy()
        cam_to_world[:, :3, 3] = cam_to_world[0, :3, 3]
        return replace(trajectory, cam_to_world=cam_to_world)


def apply_gate(
    solution: Solution, span: Span, timeline: Timeline, settings: GateSettings, min_seconds: float
) -> tuple[list[Part], list[tuple[Span, str]]]:
    """Parts and reasons that tile `span`. Frames, in `timeline` too, are counted from the segment's start."""
    reasons, parts = np.full(len(solution.repeated), solution.gap_reason, object), []
    for piece in solution.pieces:
        faults = reasons[piece.span.rows]
        faults[:] = _faults(piece, settings)
        for run in runs(faults == ""):
            if kept := run.shifted(piece.first).overlap(span):
                whole = Part(kept, piece)
                long_enough = timeline.lasts(kept, min_seconds) and len(kept) > 1
                fault = _part_fault(whole, solution, settings) if long_enough else TOO_SHORT
                reasons[kept.rows] = fault or SCALE_UNCERTAIN
                drift = piece.evidence.scale_drift[whole.rows]
                limit = settings.max_scale_uncertainty if whole.extent > MIN_DRIFTING_EXTENT else np.inf
                for certain in [] if fault else certain_spans(drift, kept, timeline, limit, min_seconds):
                    part = Part(certain, piece)
                    reasons[certain.rows] = fault = _part_fault(part, solution, settings)
                    parts += [] if fault else [part]
    reasons = reasons[span.rows]
    rejected = [(run.shifted(span.start_frame), why) for why in set(reasons) - {""} for run in runs(reasons == why)]
    return parts, sorted(rejected)


def _part_fault(part: Part, solution: Solution, settings: GateSettings) -> str:
    if np.isnan(part.wide_error_px):
        return TOO_FEW_TRACKS
    if part.wide_error_px > settings.max_wide_error_px:
        return POOR_FIT
    # Errors add up like a random walk, so a longer path needs less parallax to stand out from them.
    trajectory = part.trajectory(solution)
    signal_px = part.piece.evidence.parallax_px[part.rows].mean() * np.sqrt(np.ptp(trajectory.time_s))
    moves = np.ptp(trajectory.cam_to_world[:, :3, 3], axis=0).any()
    return TOO_SLIGHT if moves and signal_px < settings.min_parallax_ratio * part.wide_error_px else ""


def _faults(piece: Piece, settings: GateSettings) -> Array:
    """For each frame, why it fails, or nothing. A later reason overrides an earlier one."""
    evidence, time_s = piece.evidence, piece.trajectory.time_s
    faults = np.full(len(time_s), piece.fault, object)
    if piece.fault:
        return faults
    half = max(round(MEDIAN_HALF_WINDOW_S * (len(time_s) - 1) / max(time_s[-1] - time_s[0], 1e-6)), 1)
    support = np.append(evidence.support[1:2] if len(time_s) > 1 else 0, evidence.support[1:])
    jump = np.nan_to_num(evidence.jump_px)
    tests = {
        MAYBE_ZOOM: evidence.flat_zoom > settings.max_flat_zoom,
        SCALE_UNLINKED: _unlinked(piece, 2 * half),
        SCALE_JUMP: np.abs(evidence.scale_change) > np.log(settings.max_scale_ratio),
        POSITION_JUMP: jump > settings.max_jump_ratio * (_running_median(jump, half) + JUMP_FLOOR_PX),
        POOR_FIT: ~(_running_median(evidence.error_px, half) <= settings.max_error_px)
        | (evidence.excess_error > settings.max_excess_error),
        TOO_FEW_TRACKS: (_running_median(support, half) < settings.min_tracks) | (support < settings.min_tracks / 3),
    }
    for reason, failed in tests.items():
        faults[failed] = reason
    return faults


def _unlinked(piece: Piece, frames: int) -> Array:
    """A frame in each stretch that no point of known depth spans, if the camera clearly flies before and after it.

    Over a moment, inertia carries the scale, provided that the speed is the same for some `frames` on either side.
    """
    links, time_s = piece.evidence.scale_links, piece.trajectory.time_s
    steps = np.linalg.norm(np.diff(piece.trajectory.cam_to_world[:, :3, 3], axis=0), axis=1)
    flying, cuts = np.flatnonzero(links >= CLEARLY_LINKED), np.zeros(len(links), bool)
    for run in runs(links == 0):
        first, end = run.start_frame, run.end_frame
        if len(flying) and flying[0] < first < flying[-1]:
            slower, faster = sorted(
                [steps[max(first - frames, 0) : first].mean(), steps[end - 1 : end + frames].mean()]
            )
            cuts[(first + end) // 2] = time_s[end] - time_s[first] > COASTING_S or faster > COASTING_RATIO * slower
    return cuts


def _running_median(values: Array, half: int) -> Array:
    return np.median(sliding_window_view(np.pad(values, half, mode="edge"), 2 * half + 1), axis=1)
