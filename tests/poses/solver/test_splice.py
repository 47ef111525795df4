from dataclasses import replace

import numpy as np
import pytest
from support.poses import FPS, SIZE, path, tracked

from motionscape.cameras import Lens
from motionscape.poses.bundle.lens_model import LensModel
from motionscape.poses.bundle.state import CENTRE, rotations
from motionscape.poses.solver.model_selection import solve_keyframes
from motionscape.poses.solver.splice import depth_reversed, merge_best, resolve_depth_reversal
from motionscape.render.motion import Motion


@pytest.fixture(scope="module")
def fit():
    lens, keyframes = Lens.from_fov(SIZE, 50), np.arange(0, 240, 6)
    tracks = tracked(path(Motion(orbit_dps=6), seconds=8, tilt_deg=30), lens, altitude=60).tracks
    return solve_keyframes(tracks.at(keyframes).split(8)[0], keyframes / FPS, LensModel.nearest(lens, SIZE))


def rightwards(fit):
    cameras = fit.bundle.cameras
    steps = np.einsum("nji,nj->ni", rotations(cameras)[:-1], np.diff(cameras[:, CENTRE], axis=0))
    return steps[:, 0] / np.linalg.norm(steps, axis=1)


def test_depth_reversal_is_resolved(fit):
    wrong = replace(fit, bundle=depth_reversed(fit.bundle).triangulated())
    assert rightwards(fit).min() > 0.95 and rightwards(wrong).max() < -0.95
    assert rightwards(resolve_depth_reversal(wrong)).min() > 0.95


def test_two_solutions_that_are_each_half_wrong_make_a_right_one(fit):
    def shaken(rows):
        cameras = fit.bundle.cameras.copy()
        cameras[rows, CENTRE] += np.random.default_rng(0).normal(0, 0.02, (12, 3))
        return replace(fit, bundle=replace(fit.bundle, cameras=cameras).triangulated())

    early, late = shaken(slice(2, 14)), shaken(slice(26, 38))
    assert max(rightwards(early).min(), rightwards(late).min()) < 0.9
    assert rightwards(merge_best(early, late)).min() > 0.95
