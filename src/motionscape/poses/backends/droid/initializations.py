"""Other initialisations for the same flow, tried on a few pixels and at no cost to the network.

From its usual start, a wall in front of the camera, the adjustment mistakes flight over flat ground for a turn
around that wall. And where the camera doesn't move, free depths turn noise into a path.
"""

from dataclasses import replace

import numpy as np
import torch

from motionscape.cameras import invert
from motionscape.core.arrays import Array
from motionscape.poses.backends.droid.adjustment import LIGHT_DAMPING, adjust
from motionscape.poses.backends.droid.frame_graph import Edges
from motionscape.poses.backends.droid.geometry import Scene

SUBSAMPLED_PIXELS = 400
MIN_HEADING_GAIN, MIN_TRANSLATION_GAIN = 0.01, 0.25  # shares of the cost
ROTATION_ONLY = replace(LIGHT_DAMPING, moves=False)


def try_other_headings(scene: Scene, edges: Edges, first: int) -> None:
    """Solves the keyframes after `first` afresh from flight along each axis, and adopts a solution that fits better."""
    edges = edges.take(edges.pairs.min(axis=1) >= first)
    subsampled, few = _subsample(scene, edges, first)
    turning = _turning(subsampled, few, np.tile(np.eye(4), (len(subsampled), 1, 1)))
    flow = (few.confidence * (few.correspondences - subsampled.grid.pixels).abs()).sum((1, 2)) / few.confidence.sum(
        (1, 2)
    )
    onward = few.target == few.source + 1
    flown = np.bincount(few.target[onward], np.nan_to_num(flow.cpu().numpy())[onward], len(subsampled)).cumsum()
    candidates = [subsampled]
    for heading in np.vstack([np.eye(3), -np.eye(3)]) @ turning.world_to_cam[len(subsampled) // 2, :3, :3]:
        cam_to_world = invert(turning.world_to_cam)
        cam_to_world[:, :3, 3] = np.outer(3 * flown / subsampled.grid.focal, heading)
        candidate = replace(
            subsampled, world_to_cam=invert(cam_to_world), inverse_depth=torch.full_like(subsampled.damping, 0.5)
        )
        adjust(candidate, few, 1, ROTATION_ONLY, iterations=3)
        adjust(candidate, few, 1, LIGHT_DAMPING, iterations=7)
        candidates.append(candidate)
    costs = _costs(candidates, few)
    if costs.min() < (1 - MIN_HEADING_GAIN) * costs[0]:
        best, rows, usual = (
            candidates[costs.argmin()],
            slice(first, len(scene)),
            float(subsampled.inverse_depth[0].mean()),
        )
        best.world_to_cam[:, :3, 3] *= float(best.inverse_depth[0].mean()) / usual
        scene.world_to_cam[rows], scene.inverse_depth[rows] = best.world_to_cam @ scene.world_to_cam[first], usual
        adjust(scene, edges, len(scene), LIGHT_DAMPING, iterations=4)
    adjust(scene, edges, first + 1, LIGHT_DAMPING, iterations=4)


def median_residual(scene: Scene, edges: Edges) -> float:
    """The median error of the pixels that the network trusts most."""
    errors = (scene.coords(edges.source, edges.target) - edges.correspondences).abs()
    return float(errors[edges.confidence >= edges.confidence.mean().clamp(max=edges.confidence.max())].median())


def try_pure_rotation(scene: Scene, edges: Edges) -> bool:
    """Holds the camera in one place, if that explains the flow about as well. Says whether it does."""
    subsampled, few = _subsample(scene, edges)
    turning = _turning(subsampled, few, subsampled.world_to_cam)
    moving_cost, turning_cost = _costs([subsampled, turning], few)
    if (1 - MIN_TRANSLATION_GAIN) * turning_cost > moving_cost:
        return False
    scene.world_to_cam[: len(scene)] = turning.world_to_cam
    adjust(scene, edges, 1, ROTATION_ONLY, free_depths=False)
    return True


def _subsample(scene: Scene, edges: Edges, first: int = 0) -> tuple[Scene, Edges]:
    subsampled, pixels = scene.subsampled(SUBSAMPLED_PIXELS, first)
    correspondences, confidence = (
        each[..., pixels].to(subsampled.damping.device) for each in (edges.correspondences, edges.confidence)
    )
    return subsampled, Edges(edges.source - first, edges.target - first, edges.age, correspondences, confidence)


def _turning(subsampled: Scene, edges: Edges, world_to_cam: Array) -> Scene:
    turning = replace(subsampled, world_to_cam=world_to_cam.copy())
    turning.world_to_cam[:, :3, 3] = 0
    adjust(turning, edges, 1, ROTATION_ONLY, free_depths=False, iterations=5)
    return turning


def _costs(scenes: list[Scene], edges: Edges) -> Array:
    """Errors count less and less beyond twice the best scene's median."""
    noise = 2 * min(median_residual(scene, edges) for scene in scenes) + 1e-3
    errors = ((scene.coords(edges.source, edges.target) - edges.correspondences) / noise for scene in scenes)
    return np.array([float((edges.confidence * each.square().log1p()).sum()) for each in errors])
