from dataclasses import replace

import numpy as np
import pytest
from support.poses import SIZE, path, tracked

from motionscape.cameras import Lens, pixel_grid
from motionscape.poses.bundle.adjustment import Bundle, BundleOptions, adjust, gauss_newton, linearise
from motionscape.poses.bundle.lens_model import LensModel
from motionscape.poses.bundle.priors import SpeedPrior
from motionscape.poses.bundle.schur import BandedSystem
from motionscape.poses.bundle.state import CENTRE, ROTATION, cameras_at_origin, stepped
from motionscape.render.motion import Motion

PIXELS = pixel_grid((9, 7)).reshape(-1, 2) * (79.8, 59.8)


@pytest.fixture(scope="module")
def true_bundle():
    poses, frames = path(Motion(20, weave_deg=15), seconds=1), np.arange(0, 30, 4)
    tracks, _ = tracked(poses, noise_px=0, strays=0).tracks.at(frames).split(30)
    cameras = cameras_at_origin(len(frames))
    cameras[:, ROTATION], cameras[:, CENTRE] = poses[frames, :3, :3].reshape(-1, 9), poses[frames, :3, 3] / 100
    return Bundle.from_first_rays(
        tracks, cameras, LensModel.nearest(Lens.from_fov(SIZE, 80), SIZE), 0.05, 1.0
    ).triangulated(10)


def test_banded_solution_is_the_dense_one():
    rng, system = np.random.default_rng(0), BandedSystem.zeros(12, 3, 2)
    unknowns = np.arange(-1, 10).repeat(3)[:, None] + np.arange(3)
    jacobians, values, shared = rng.normal(size=(33, 1, 3)), rng.normal(size=(33, 1)), rng.normal(size=(33, 2))
    system.add_squares(unknowns, jacobians, values, np.ones(33))
    dense = np.zeros((33, 13))
    np.put_along_axis(dense, unknowns + 1, jacobians[:, 0], axis=1)
    system.border[:, :2] = dense[:, 1:].T @ shared
    system.corner[:] = np.hstack([shared, values]).T @ np.hstack([shared, values])
    step, shared_step, _ = system.solve(0, np.arange(2), np.zeros(2), np.zeros(2))
    expected = np.linalg.lstsq(np.hstack([dense[:, 1:], shared]), -values[:, 0])[0]
    np.testing.assert_allclose(np.append(step, shared_step), expected, atol=1e-6)


def test_gradient_matches_finite_differences(true_bundle):
    rng = np.random.default_rng(1)
    lens_model = replace(
        true_bundle.lens_model,
        values=true_bundle.lens_model.values + np.array([1, 0, 90, -90, 4, 1, 4] + [1] * 11) / 200,
    )
    cameras = stepped(true_bundle.cameras, rng.normal(0, 1e-3, (8, 9)))
    bundle = replace(true_bundle, lens_model=lens_model, cameras=cameras, noise=2.0)
    options = BundleOptions(
        0, dict.fromkeys(range(18), 1e9), zooms=True, shifts=True, points=False, time_s=np.arange(8) / 7
    )
    system = linearise(bundle.triangulated(0), options)
    for value in range(18):
        moved = (
            replace(bundle, lens_model=lens_model.with_values([value], lens_model.values[value] + d))
            for d in (1e-6, -1e-6)
        )
        ahead, behind = (options.cost(each.triangulated(0)) for each in moved)
        assert (ahead - behind) / 4e-6 == pytest.approx(system.corner[-1, value], rel=0.05)
    # Points ride on their anchors, so only a camera that anchors none can be moved by itself.
    for axis in range(9):
        step = np.zeros((8, 9))
        step[-1, axis] = 1e-7
        ahead, behind = (
            options.cost(replace(bundle, cameras=stepped(cameras, d)).triangulated(0)) for d in (step, -step)
        )
        assert (ahead - behind) / 4e-7 == pytest.approx(system.border[-9 + axis, -1], rel=1e-3)


def test_adjustment_finds_its_way_back(true_bundle):
    step = np.random.default_rng(2).normal(0, 2e-3, (8, 6)) * (np.arange(8) > 1)[:, None]
    lens_model = true_bundle.lens_model.with_values([0], true_bundle.lens_model.values[0] + 0.05)
    start = replace(true_bundle, cameras=stepped(true_bundle.cameras, step), lens_model=lens_model, noise=0.3)
    found = adjust(start, BundleOptions(2, {0: 10.0}), 30, 1e-6)
    assert found.lens_model.focal == pytest.approx(true_bundle.lens_model.focal, rel=2e-3)
    np.testing.assert_allclose(found.cameras, true_bundle.cameras, atol=1e-3)


@pytest.mark.parametrize(
    ("focal_share", "alpha", "quartic", "model"),
    [
        (0.7, 0, 0, "pinhole"),
        (0.8, 0.15, 0.01, "opencv"),
        (0.4, 0.65, 0, "opencv_fisheye"),
        (0.5, 0.2, -0.06, "opencv_fisheye"),
    ],
)
def test_the_published_lens_sees_what_the_solver_saw(focal_share, alpha, quartic, model):
    lens_model = LensModel.usual(SIZE, focal_share, alpha).with_values([5], quartic)
    assert lens_model.lens().camera_model == model
    np.testing.assert_allclose(lens_model.lens().project(lens_model.rays(PIXELS)), PIXELS, atol=0.15)


def test_a_change_of_depth_is_not_a_change_of_speed():
    time_s, cameras = np.arange(10) / 10, cameras_at_origin(10)
    cameras[:, CENTRE] = np.outer(time_s, (0, 0, 0.1))
    assert SpeedPrior(time_s, np.geomspace(4, 1, 10), 0.1).terms(cameras).cost < 1e-12


def test_the_depth_prior_does_not_pull_on_the_scale():
    poses, frames = path(Motion(30), seconds=2, tilt_deg=10), np.arange(0, 60, 3)
    tracks, _ = tracked(poses, altitude=5, relief=1, noise_px=0, strays=0).tracks.at(frames).split(3)
    cameras = cameras_at_origin(len(frames))
    cameras[:, ROTATION], cameras[:, CENTRE] = poses[frames, :3, :3].reshape(-1, 9), poses[frames, :3, 3]
    lens_model = LensModel.nearest(Lens.from_fov(SIZE, 80), SIZE)
    bundle = Bundle.from_first_rays(tracks, cameras, lens_model, 1.0, 0.01).triangulated(10)
    found = gauss_newton(bundle.with_depth_prior(np.geomspace(10, 40, 20)), BundleOptions(), 5)
    steps = np.linalg.norm(np.diff(found.cameras[:, CENTRE], axis=0), axis=1)
    assert steps.max() / steps.min() < 1.01
