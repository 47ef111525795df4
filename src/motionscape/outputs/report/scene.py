"""What the viewer draws for one clip: its path and points, stood upright, and its motion over time."""

import base64
from typing import Any

import numpy as np

from motionscape.api.published_clip import Clip
from motionscape.cameras import Trajectory, transform
from motionscape.core.arrays import Array

POSES_PER_SECOND = 15
FARTHEST_POINT = 5.0  # scene depths from the path
WIDEST_TANGENT = 2.0  # of half the view; a fisheye's would fill the scene


def scene(clip: Clip) -> dict[str, Any]:
    flow = [[pair["from_frame"], pair["to_frame"], round(pair["flow"], 2)] for pair in clip["flow_pairs"] or ()]
    drawn: dict[str, Any] = {"flow": flow, "labels": clip["motion_labels"] or []}
    if not (cameras := clip.cameras):
        return drawn
    rows = np.unique([*range(0, len(cameras), max(1, round(clip["fps"] / POSES_PER_SECOND))), len(cameras) - 1])
    upright = _upright(cameras)
    poses = (upright @ cameras.cam_to_world[rows])[:, :3]
    half_view = np.array([clip["crop_width"], clip["crop_height"]]) / 2 / cameras.intrinsics[rows, :2]
    points, colours = clip.cloud
    points = transform(upright, points)
    some_places = poses[:: 1 + len(poses) // 16, :, 3]
    near = np.linalg.norm(points[:, None] - some_places, axis=-1).min(axis=1) < FARTHEST_POINT
    unit = max(float(np.abs(points[near]).max(initial=0)), 1e-6) / 32767
    return drawn | {
        "frames": rows.tolist(),
        # A row is a 3×4 camera-to-world matrix, then the tangents of half the view's width and height.
        "cameras": _packed(np.hstack([poses.reshape(-1, 12), np.minimum(half_view, WIDEST_TANGENT)]), "<f4"),
        "points": _packed(np.round(points[near] / unit), "<i2"),
        "unit": unit,
        "colours": _packed(colours[near], "u1"),
    }


def _upright(cameras: Trajectory) -> Array:
    """Turns the world so that y is down and the first camera heads along z."""
    down = np.array([0.0, 1.0, 0.0]) if cameras.up is None else -cameras.up
    right = np.cross(down, [0, 0, 1]) if abs(down[2]) < 0.95 else np.array([1, 0, 0]) - down[0] * down
    right /= np.linalg.norm(right)
    turn = np.eye(4)
    turn[:3, :3] = right, down, np.cross(right, down)
    return turn


def _packed(values: Array, kind: str) -> str:
    return base64.b64encode(values.astype(kind).tobytes()).decode()
