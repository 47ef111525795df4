"""The metrics that need no weights. docs/experiments.md defines each."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np
from skimage.metrics import mean_squared_error, structural_similarity

from motionscape.cameras import Trajectory
from motionscape.core.arrays import Array, Image
from motionscape.flow_pairs import SIZE
from motionscape.outputs.experiments.continuation.cases import relative_to
from motionscape.outputs.experiments.pictures import grey
from motionscape.stages.flow.fields import magnitude, pulled_back, stays_inside

ROUNDING_ERROR = 1 / 12  # the mean square that 8 bits can't show; it keeps equal frames at a finite 58.9 dB


def psnr(frame: Image, true: Image) -> float:
    return float(10 * np.log10(255**2 / max(mean_squared_error(frame, true), ROUNDING_ERROR)))


def ssim(frame: Image, true: Image) -> float:
    if np.array_equal(frame, true):
        return 1.0
    wang = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
    pair = frame.astype(np.float32), true.astype(np.float32)
    return float(structural_similarity(*pair, data_range=255, channel_axis=2, **wang))


def warping(frames: Sequence[Image]) -> Array:
    """For each frame and the next, by their own flow: the warping error, the share of pixels it covers, the flow."""
    dis = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    rows = []
    for first, second in itertools.pairwise(frames):
        forward = dis.calc(grey(first), grey(second), None)
        backward = pulled_back(dis.calc(grey(second), grey(first), None), forward)
        squared = magnitude(forward) ** 2
        consistent = magnitude(forward + backward) ** 2 <= 0.01 * (squared + magnitude(backward) ** 2) + 0.5
        smooth = sum(magnitude(slope) ** 2 for slope in np.gradient(forward, axis=(0, 1))) <= 0.01 * squared + 0.002
        valid = consistent & smooth & stays_inside(forward)
        errors = ((pulled_back(second.astype(np.float32), forward) - first) / 255) ** 2
        error = np.mean(cv2.mean(errors, valid.view(np.uint8))[:3]) if valid.any() else np.nan
        rows.append((error, valid.mean(), magnitude(forward, SIZE).mean()))
    return np.array(rows)


def camera_errors(found: Trajectory, true: Trajectory) -> dict[str, float]:
    """Mean degrees and scene depths between two paths that start on the last observed frame."""
    ours, theirs = (relative_to(path, 0).cam_to_world[1:] for path in (found, true))
    traces = np.einsum("nij,nij->n", ours[:, :3, :3], theirs[:, :3, :3])
    degrees = np.degrees(np.arccos(np.clip((traces - 1) / 2, -1, 1)))
    distances = np.linalg.norm(ours[:, :3, 3] - theirs[:, :3, 3], axis=1)
    return {"rotation_error": float(degrees.mean()), "translation_error": float(distances.mean())}


def frechet_distance(features: Array, true_features: Array) -> float:
    """Between Gaussians fitted to two sets of rows. Singular values stand in for the matrix square root."""
    a, b = ((rows - rows.mean(axis=0)) / np.sqrt(len(rows)) for rows in (features, true_features))
    shift = features.mean(axis=0) - true_features.mean(axis=0)
    return max(0.0, float(shift @ shift + (a * a).sum() + (b * b).sum() - 2 * np.linalg.norm(a @ b.T, "nuc")))
