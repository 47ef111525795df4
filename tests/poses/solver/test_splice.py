from dataclasses import replace

import numpy as np
import pytest
from support.poses import FPS, SIZE, path, tracked

from motionscape.cameras import Lens
from motionscape.poses.bundle.lens_model import Optics
from motionscape.poses.bundle.state import CENTRE, rotations
from motionscape.poses.solver.model_selection import calibrate
from motionscape.poses.solver.splice import best_of, challenged, inside_out
from motionscape.render.motion import Motion


@pytest.fixture(scope="module")
def fit():
    lens, keyframes = Lens.from_fov(SIZE, 50), np.arange(0, 240, 6)
    tracks = tracked(path(Motion(orbit_dps=6), seconds=8, tilt_deg=30), lens, altitude=60).tracks
    return calibrate(tracks.at(keyframes).split(8)[0], keyframes / FPS, Optics.nearest(lens, SIZE))


def rightwards(fit):
    cameras = fit.bundle.cameras
    steps = np.einsum("nji,nj->ni", rotations(cameras)[:-1], np.diff(cameras[:, CENTRE], axis=0))
    return steps[:, 0] / np.linalg.norm(steps, axis=1)


def test_an_inside_out_solution_is_mended(fit):
    wrong = replace(fit, bundle=inside_out(fit.bundle).fitted())
    assert rightwards(fit).min() > 0.95 and rightwards(wrong).max() < -0.95
    assert rightwards(challenged(wrong)).min() > 0.95


def test_two_solutions_that_are_each_half_wrong_make_a_right_one(fit):
    def shaken(rows):
        cameras = fit.bundle.cameras.copy()
        cameras[rows, CENTRE] += np.random.default_rng(0).normal(0, 0.02, (12, 3))
        return replace(fit, bundle=replace(fit.bundle, cameras=cameras).fitted())

    early, late = shaken(slice(2, 14)), shaken(slice(26, 38))
    assert max(rightwards(early).min(), rightwards(late).min()) < 0.9
    assert rightwards(best_of(early, late)).min() > 0.95
