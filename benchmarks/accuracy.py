"""How far estimated poses are from true ones, measured with evo."""

from typing import NamedTuple

import numpy as np
from evo.core import metrics
from evo.core.geometry import GeometryException
from evo.core.trajectory import PosePath3D

from motionscape.core.arrays import Array


class PoseErrors(NamedTuple):
    ate_percent: float  # root mean square after Sim(3) alignment, as a share of the true path's length
    turn_deg: float  # median relative rotation error, between frames one second apart
    heading_deg: float  # median error in the direction of travel between those frames

    @property
    def wrong(self) -> bool:
        return self.ate_percent > 3 or self.turn_deg > 4 or self.heading_deg > 60


def pose_errors(cam_to_world: Array, truth: Array, fps: float) -> PoseErrors:
    """The true camera must move."""
    gap = min(round(fps), len(truth) - 1)
    rpe = metrics.RPE(metrics.PoseRelation.rotation_angle_deg, gap, all_pairs=True)
    rpe.process_data((_path(truth), _path(cam_to_world)))
    steps, true_steps = ((np.linalg.inv(poses[:-gap]) @ poses[gap:])[:, :3, 3] for poses in (cam_to_world, truth))
    lengths = np.linalg.norm(steps, axis=1) * np.linalg.norm(true_steps, axis=1) + 1e-300
    headings = np.arccos(np.clip((steps * true_steps).sum(axis=1) / lengths, -1, 1))
    turn_deg = rpe.get_statistic(metrics.StatisticsType.median)
    return PoseErrors(ate_percent(cam_to_world, truth), turn_deg, float(np.degrees(np.median(headings))))


def ate_percent(cam_to_world: Array, truth: Array) -> float:
    reference, estimate = _path(_off_line(truth)), _path(_off_line(cam_to_world))
    try:
        estimate.align(reference, correct_scale=True)
    except GeometryException:  # the estimate stands still, so its best place is the true path's centroid
        return float(100 * np.sqrt(reference.positions_xyz.var(axis=0).sum()) / reference.path_length)
    ape = metrics.APE(metrics.PoseRelation.translation_part)
    ape.process_data((reference, estimate))
    return 100 * ape.get_statistic(metrics.StatisticsType.rmse) / reference.path_length


def speed_ratio(cam_to_world: Array, truth: Array, fps: float) -> float:
    """How far the scale drifts: of the speed over a second beside the true one, the 95th percentile over the 5th."""
    gap = min(round(fps), len(truth) - 1)
    ours, theirs = (np.linalg.norm(poses[gap:, :3, 3] - poses[:-gap, :3, 3], axis=1) for poses in (cam_to_world, truth))
    slow, fast = np.percentile(ours / theirs, (5, 95))
    return float(fast / slow)


def _path(cam_to_world: Array) -> PosePath3D:
    return PosePath3D(poses_se3=list(cam_to_world))


def _off_line(cam_to_world: Array) -> Array:
    """At unit size, with a jitter too small to matter: evo refuses to align a perfectly straight path."""
    poses, centres = cam_to_world.copy(), cam_to_world[:, :3, 3]
    if size := np.ptp(centres, axis=0).max():
        poses[:, :3, 3] = (centres - centres[0]) / size + np.random.default_rng(0).normal(0, 1e-6, centres.shape)
    return poses
