"""Merges two reconstructions of a shot, each of which may be in a local minimum for part of it."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial.transform import Rotation

from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import Bundle, adjust
from motionscape.poses.bundle.fit import Fit
from motionscape.poses.bundle.state import CENTRE, INVERSE, PRIOR_INVERSE, ROTATION, rotations

COMPARED_KEYFRAMES = 7
MAX_COST_RATIO = 1.25  # times the cost; a depth-reversed solution that is this bad everywhere is given up early
MIN_SPLICE_GAIN = 0.02  # of the cost there


def merge_best(one: Fit, other: Fit) -> Fit:
    better, worse = (other, one) if other.gain_over(one) > 0 else (one, other)
    borrowed = _relative_costs(worse, better) < 1 - MIN_SPLICE_GAIN
    if not borrowed.any():
        return better
    spliced = _spliced(better, worse, borrowed).refined()
    return spliced if spliced.gain_over(better) > 0 else better


def _spliced(fit: Fit, other: Fit, borrowed: Array) -> Fit:
    """With the other's steps into the `borrowed` keyframes, and its points there, at this one's depth."""
    scale = fit.bundle.scene_depth() / other.bundle.scene_depth()
    cameras = np.where(borrowed[:, None], other.bundle.cameras, fit.bundle.cameras)
    cameras[0] = fit.bundle.cameras[0]
    for k in range(1, len(cameras)):
        before, now = (other if borrowed[k] else fit).bundle.cameras[k - 1 : k + 1]
        turn = rotations(cameras[k - 1]) @ rotations(before).T
        step = turn @ (now[CENTRE] - before[CENTRE]) * (scale[k] if borrowed[k] else 1)
        cameras[k, ROTATION], cameras[k, CENTRE] = (turn @ rotations(now)).ravel(), cameras[k - 1, CENTRE] + step
    points, anchors = other.bundle.points.copy(), fit.bundle.anchors
    points[:, [INVERSE, PRIOR_INVERSE]] /= scale[anchors, None]
    points = np.where(borrowed[anchors, None], points, fit.bundle.points)
    bundle = replace(fit.bundle, cameras=cameras, points=points, noise=2 * fit.bundle.noise)
    return replace(fit, bundle=bundle.triangulated(8)).adjusted(3)


def resolve_depth_reversal(fit: Fit) -> Fit:
    """Resolves the depth-reversal ambiguity."""
    lens_held = replace(fit.options, lens_model={})
    reversed_bundle = adjust(replace(depth_reversed(fit.bundle), noise=4 * fit.bundle.noise), lens_held, 3)
    if _relative_costs(replace(fit, bundle=reversed_bundle), fit).min() > MAX_COST_RATIO:
        return fit
    return merge_best(fit, replace(fit, bundle=adjust(replace(reversed_bundle, noise=fit.bundle.noise), lens_held, 6)))


def depth_reversed(bundle: Bundle) -> Bundle:
    """The Necker reversal: near and far swapped, and each move across the view reversed."""
    turns = rotations(bundle.cameras)
    steps = np.einsum("nji,nj->ni", turns[:-1], np.diff(bundle.cameras[:, CENTRE], axis=0))
    swings = Rotation.from_rotvec(2 * np.cross((0, 0, 1), steps) / bundle.scene_depth()[:-1, None]).as_matrix()
    cameras, points = bundle.cameras.copy(), bundle.points.copy()
    for k, turn in enumerate(swings @ turns[:-1].swapaxes(1, 2) @ turns[1:]):
        cameras[k + 1, CENTRE] = cameras[k, CENTRE] + rotations(cameras[k]) @ (steps[k] * (-1, -1, 1))
        cameras[k + 1, ROTATION] = (rotations(cameras[k]) @ turn).ravel()
    points[:, INVERSE] = np.maximum(2 * points[:, PRIOR_INVERSE] - points[:, INVERSE], 0.1 * points[:, PRIOR_INVERSE])
    return replace(bundle, cameras=cameras, points=points)


def _relative_costs(fit: Fit, other: Fit) -> Array:
    mine, theirs = (
        uniform_filter1d(each.keyframe_costs(other.bundle.noise), COMPARED_KEYFRAMES) for each in (fit, other)
    )
    return mine / (theirs + 1e-12)
