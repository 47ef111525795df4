"""Ways to damage a trajectory, and a judge that knows the truth."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from benchmarks.accuracy import pose_errors
from motionscape.cameras import Trajectory, invert
from motionscape.config.pose import GateSettings
from motionscape.core.arrays import Array
from motionscape.poses.gate.decision import apply_gate
from motionscape.poses.gate.wide_baseline import transfer_errors
from motionscape.poses.recover import build_solution
from motionscape.poses.solution import Estimate
from motionscape.poses.tracking.tracked_shot import TrackedShot
from motionscape.timeline import Span, Timeline

MIN_SECONDS = 2.0


def _moment(estimate: Estimate, rng: Generator) -> int:
    return int(rng.uniform(0.1, 0.9) * len(estimate.cam_to_world))


def _factor(rng: Generator, least: float, most: float) -> float:
    return float(np.exp(rng.choice((-1, 1)) * rng.uniform(np.log(least), np.log(most))))


def inverted(estimate: Estimate, rng: Generator) -> Estimate:
    """World-to-camera for camera-to-world, the path mirrored through its start, or the poses in reverse order."""
    poses = invert(estimate.cam_to_world[0]) @ estimate.cam_to_world
    mirrored = poses * np.where(np.arange(4) == 3, [[-1], [-1], [-1], [1]], 1)
    return replace(estimate, cam_to_world=(invert(poses), mirrored, poses[::-1].copy())[rng.integers(3)])


def shifted_in_time(estimate: Estimate, rng: Generator) -> Estimate:
    poses, frames = estimate.cam_to_world, round(np.exp(rng.uniform(0, np.log(30))))
    early = rng.random() < 0.5
    kept = slice(frames, None) if early else slice(None, -frames)
    return replace(
        estimate, first=0 if early else frames, cam_to_world=poses[kept], intrinsics=estimate.intrinsics[kept]
    )


def scale_jump(estimate: Estimate, rng: Generator) -> Estimate:
    poses, at = estimate.cam_to_world.copy(), _moment(estimate, rng)
    poses[at:, :3, 3] = poses[at, :3, 3] + _factor(rng, 1.2, 4) * (poses[at:, :3, 3] - poses[at, :3, 3])
    return replace(estimate, cam_to_world=poses)


def position_jump(estimate: Estimate, rng: Generator) -> Estimate:
    poses, way = estimate.cam_to_world.copy(), rng.normal(size=3)
    path = np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1).sum()
    poses[_moment(estimate, rng) :, :3, 3] += way / np.linalg.norm(way) * path * rng.uniform(0.03, 0.4)
    return replace(estimate, cam_to_world=poses)


def frozen(estimate: Estimate, rng: Generator) -> Estimate:
    """For a while, or throughout; the whole pose, or only the position."""
    poses = estimate.cam_to_world.copy()
    at = 0 if rng.random() < 0.2 else _moment(estimate, rng)
    end, columns = at + int(rng.uniform(0.1, 1.5) * len(poses)), slice(rng.choice((0, 3)), 4)
    poses[at:end, :, columns] = poses[at, :, columns]
    return replace(estimate, cam_to_world=poses)


def wrong_lens(estimate: Estimate, rng: Generator) -> Estimate:
    if estimate.distortion.size and rng.random() < 0.3:
        return replace(estimate, camera_model="pinhole", distortion=np.zeros(0))
    factor = _factor(rng, 1.1, 2)
    return replace(estimate, intrinsics=estimate.intrinsics * (factor, factor, 1, 1))


DAMAGES: list[Callable[[Estimate, Generator], Estimate]] = [
    inverted, shifted_in_time, scale_jump, position_jump, frozen, wrong_lens,
]  # fmt: skip


@dataclass(frozen=True)
class Truth:
    cam_to_world: Array
    fps: float
    observations: list[tuple[Array, Array]]  # three frames, and the pixels (3,M,2) at which they see the same points

    def is_wrong(self, trajectory: Trajectory, span: Span) -> bool:
        """By the limits of `PoseErrors`, or with true points missed by over 3 pixels in a quarter of the views."""
        misses, poses = [], trajectory.cam_to_world
        cameras = np.column_stack([poses[:, :3, :3].reshape(-1, 9), poses[:, :3, 3]])
        for frames, pixels in self.observations:
            if ((frames >= span.start_frame) & (frames < span.end_frame)).all():
                rows = frames - span.start_frame
                rays = [trajectory.lens(row).rays(seen) for row, seen in zip(rows, pixels, strict=True)]
                misses.append(np.median(transfer_errors(rays, cameras[rows])) * trajectory.intrinsics[0, 0])
        missed = len(misses) >= 3 and np.percentile(misses, 75) > 3
        return bool(missed or pose_errors(poses, self.cam_to_world[span.rows], self.fps).wrong)


def outcome(shot: TrackedShot, estimate: Estimate, truth: Truth) -> str:
    """`harmless` if the estimate is not wrong; `missed` if the gate passes a part that is; else `caught`."""
    solution = build_solution(shot, [estimate], "damaged")
    if not truth.is_wrong(solution.pieces[0].trajectory, solution.pieces[0].span):
        return "harmless"
    timeline = Timeline(np.arange(len(shot.time_s) + 1) / truth.fps)
    parts, _ = apply_gate(solution, timeline.whole, timeline, GateSettings(), MIN_SECONDS)
    return "missed" if any(truth.is_wrong(part.trajectory(solution), part.span) for part in parts) else "caught"
