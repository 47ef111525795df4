"""Stand-ins for DROID-SLAM's published weights: seeded ones, and a matcher that answers from a flight's truth."""

import zlib
from dataclasses import replace
from functools import cache

import numpy as np
import torch

from motionscape.cameras import Lens, invert
from motionscape.poses.backends.droid.geometry import Grid
from motionscape.poses.backends.droid.matcher import Match
from motionscape.poses.backends.droid.network import Network
from motionscape.poses.backends.droid.slam import Slam


def seeded_tensors(shapes=None):
    """The weights with which the reference numbers were computed."""
    tensors = {}
    for name, shape in (shapes or {name: each.shape for name, each in Network().state_dict().items()}).items():
        values = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)
        values = values / np.sqrt(np.prod(shape[1:])) if len(shape) > 1 else values * 0.1
        tensors[name] = torch.from_numpy(values.astype(np.float32))
    return tensors


class TrueMatcher:
    """True flow with noise and outliers, both fixed for each edge so that more updates can't average them away.

    Errors are in pixels of a picture of 384x512. Confidence is low, as the network's is, in the sky, where a pixel
    leaves the picture and on the `doubted` outliers. The `trusted` outliers look like any other pixel.
    """

    def __init__(self, flight, grid, noise_px=1.0, doubted=0.1, trusted=0.02, outlier_px=30.0, first=0):
        self.grid, self.cam_to_world = grid, flight.trajectory.cam_to_world[first:]
        intrinsics = np.array([grid.focal, grid.focal, *grid.centre.flatten().tolist()])
        small = replace(flight, size=grid.shape[::-1], lens=Lens(intrinsics))
        self.inverse_depth = cache(lambda frame: 1 / small.depth(first + frame).ravel())
        per_px = np.sqrt(np.prod(grid.shape) / (384 * 512))
        self.noise, self.outlier, self.doubted, self.trusted = noise_px * per_px, outlier_px * per_px, doubted, trusted
        self.seen, self.kept, self.edges = set(), set(), {}

    def see(self, frame, image):
        self.seen.add(frame)

    def keep(self, frame, image):
        self.kept.add(frame)

    def forget(self, frames=(), pairs=()):
        self.seen -= set(frames)
        self.kept -= set(frames)
        for pair in pairs:
            self.edges.pop(pair, None)

    def match(self, pairs, coords, motion, with_damping):
        assert all(source in self.kept and {source, target} <= self.seen for source, target in pairs)
        self.edges |= {pair: self._answer(*pair) for pair in pairs if pair not in self.edges}
        correspondences, confidence = torch.stack([self.edges[pair] for pair in pairs], 1)
        damping = torch.full((len({source for source, _ in pairs}), *self.grid.shape), 0.01 * np.log(2))
        return Match(correspondences - coords, confidence, damping if with_damping else None)

    def _answer(self, source, target):
        rng, grid, inverse_depth = np.random.default_rng([source, target]), self.grid, self.inverse_depth(source)
        move = invert(self.cam_to_world[target]) @ self.cam_to_world[source]
        points = move[:3, :3] @ grid.rays.numpy() + move[:3, 3:] * inverse_depth
        correspondences = grid.focal * points[:2] / np.maximum(points[2], 0.05) + grid.centre.numpy()
        lost = (
            (points[2] < 0.05)
            | (correspondences < -1).any(axis=0)
            | np.greater(correspondences.T, grid.shape[::-1]).any(axis=1)
        )
        correspondences = np.clip(correspondences, -grid.shape[1], 2 * grid.shape[1]) + rng.normal(
            0, self.noise, correspondences.shape
        )
        lot = rng.random(len(lost))
        correspondences += rng.uniform(-self.outlier, self.outlier, correspondences.shape) * (
            lot < self.doubted + self.trusted
        )
        confidence = rng.uniform(0.5, 1, correspondences.shape) * np.where(
            (lot < self.doubted) | (inverse_depth == 0), 0.05, 1
        )
        return torch.tensor(np.array([correspondences, confidence * ~lost]), dtype=torch.float32).unflatten(
            2, grid.shape
        )


def grid_of(flight):
    return Grid.of(flight.size, flight.trajectory.intrinsics[0], torch.device("cpu"))


def reconstruct(flight, **faults):
    """The whole system on a pinhole flight. The matcher needs no pictures."""
    matcher = TrueMatcher(flight, grid_of(flight), **faults)
    return Slam(matcher, matcher.grid, lambda frames: frames).run(flight.trajectory.time_s), matcher


def path_error(cam_to_world, truth):
    """Root-mean-square error of position after the best similarity, as a share of the true path's length."""
    ours, theirs = (poses[:, :3, 3] - poses[:, :3, 3].mean(axis=0) for poses in (cam_to_world, truth))
    u, s, vt = np.linalg.svd(theirs.T @ ours)
    sign = np.array([1, 1, np.linalg.det(u @ vt)])
    aligned = s @ sign / np.square(ours).sum() * ours @ (u * sign @ vt).T
    return (
        np.sqrt(np.square(aligned - theirs).sum(axis=1).mean()) / np.linalg.norm(np.diff(theirs, axis=0), axis=1).sum()
    )


def turn_error_deg(cam_to_world, truth):
    """The largest error of rotation since the first frame."""
    ours, theirs = (poses[0, :3, :3].T @ poses[:, :3, :3] for poses in (cam_to_world, truth))
    return np.degrees(np.arccos(np.clip(((ours * theirs).sum(axis=(1, 2)) - 1) / 2, -1, 1))).max()
