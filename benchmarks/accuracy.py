"""How far estimated poses are from true ones."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from motionscape.core.arrays import Array


class PoseErrors(NamedTuple):
    ate_percent: float  # root mean square, after the best shift, turn and scaling, as a share of the true path
    turn_deg: float  # median, between frames one second apart
    heading_deg: float  # median, of the direction of travel between those frames

    @property
    def wrong(self) -> bool:
        return self.ate_percent > 3 or self.turn_deg > 4 or self.heading_deg > 60


def pose_errors(cam_to_world: Array, truth: Array, fps: float) -> PoseErrors:
    """The true camera must move."""
    ours, theirs = (poses[:, :3, 3] - poses[:, :3, 3].mean(axis=0) for poses in (cam_to_world, truth))
    u, singular, vt = np.linalg.svd(theirs.T @ ours)
    proper = np.array([1, 1, np.sign(np.linalg.det(u @ vt))])
    aligned = ours @ (u * proper @ vt).T * (singular @ proper) / (np.square(ours).sum() + 1e-300)
    ate = (
        np.sqrt(np.square(aligned - theirs).sum(axis=1).mean()) / np.linalg.norm(np.diff(theirs, axis=0), axis=1).sum()
    )

    gap = min(round(fps), len(truth) - 1)
    moves, true_moves = (np.linalg.inv(poses[:-gap]) @ poses[gap:] for poses in (cam_to_world, truth))
    turns = Rotation.from_matrix(moves[:, :3, :3].swapaxes(1, 2) @ true_moves[:, :3, :3]).magnitude()
    steps, true_steps = moves[:, :3, 3], true_moves[:, :3, 3]
    lengths = np.linalg.norm(steps, axis=1) * np.linalg.norm(true_steps, axis=1) + 1e-300
    headings = np.arccos(np.clip((steps * true_steps).sum(axis=1) / lengths, -1, 1))
    return PoseErrors(float(100 * ate), float(np.degrees(np.median(turns))), float(np.degrees(np.median(headings))))
