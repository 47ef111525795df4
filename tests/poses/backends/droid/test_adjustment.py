from dataclasses import replace

import numpy as np
import pytest
import torch

from motionscape.poses.backends.droid import adjustment
from motionscape.poses.backends.droid.adjustment import BY_DEPTH, FRONT_END, RESIDUAL, adjust, linearise
from motionscape.poses.backends.droid.frame_graph import Edges
from motionscape.poses.backends.droid.geometry import Grid, Scene, exponential

CPU, PIXELS = torch.device("cpu"), 12


def torch_exponential(twists):
    matrices = torch.zeros(len(twists), 4, 4, dtype=twists.dtype)
    matrices[:, :3, 3] = twists[:, :3]
    matrices[:, [2, 0, 1], [1, 2, 0]], matrices[:, [1, 2, 0], [2, 0, 1]] = twists[:, 3:], -twists[:, 3:]
    return torch.linalg.matrix_exp(matrices)


@pytest.fixture
def problem():
    """Five frames with unequal numbers of edges, a closed loop, and one point too near to count."""
    rng = np.random.default_rng(0)
    scene = Scene.empty(Grid.of((32, 24), np.array([200.0, 200, 14, 11]), CPU), 5)
    scene.frames += range(5)
    scene.world_to_cam = exponential(rng.normal(0, 0.04, (5, 6)))
    scene.world_to_cam[1, 2, 3] = -0.2
    scene.inverse_depth, scene.damping = map(
        scene.tensor, rng.uniform([[[0.5]], [[0.01]]], [[[2]], [[0.05]]], (2, 5, PIXELS))
    )
    scene.inverse_depth[0, 0] = 4.5
    edges = Edges.between(np.array([(0, 1), (0, 2), (0, 4), (1, 0), (2, 1), (2, 3), (4, 0), (4, 3)]), PIXELS, CPU)
    edges.correspondences = scene.coords(edges.source, edges.target) + scene.tensor(
        rng.normal(0, 0.1, edges.correspondences.shape)
    )
    edges.confidence = scene.tensor(rng.uniform(0, 1, edges.correspondences.shape))
    return scene, edges


def reprojection(scene, edges, twists, inverse_depth):
    poses = torch_exponential(twists) @ torch.from_numpy(scene.world_to_cam)
    points = torch.cat([scene.grid.rays.double().expand(5, 3, PIXELS), inverse_depth[:, None]], 1)
    points = (poses[edges.target] @ poses[edges.source].inverse() @ points[edges.source])[:, :3]
    return scene.grid.focal * points[:, :2] / points[:, 2:] + scene.grid.centre, points[:, 2:] > 0.25


def by_autograd(scene, edges):
    at = torch.zeros(5, 6, dtype=torch.float64), scene.inverse_depth.double()
    by_pose, by_depth = torch.autograd.functional.jacobian(
        lambda *x: reprojection(scene, edges, *x)[0], at, vectorize=True
    )
    coords, counted = reprojection(scene, edges, *at)
    assert not counted.all()
    return by_pose, by_depth, edges.correspondences - coords, counted


def test_jacobians_agree_with_autograd(problem):
    scene, edges = problem
    by_pose, by_depth, residual, counted = by_autograd(scene, edges)
    terms = linearise(
        scene.grid, *scene.seen(edges.source, edges.target), edges.correspondences, torch.ones(1)
    ).double()
    rows, close = np.arange(len(edges)), {"rtol": 1e-4, "atol": 1e-4}
    torch.testing.assert_close(terms[:, :, :6], by_pose[rows, :, :, edges.target].mT * counted[:, None], **close)
    own_depth = by_depth[rows, :, :, edges.source].diagonal(dim1=2, dim2=3)
    torch.testing.assert_close(terms[:, :, BY_DEPTH], own_depth * counted, **close)
    torch.testing.assert_close(terms[:, :, RESIDUAL], residual * counted, **close)


@pytest.mark.parametrize(
    ("first_free", "free_depths", "reordered"), [(1, True, False), (1, True, True), (3, True, False), (2, False, False)]
)
def test_a_step_is_that_of_the_dense_system_from_autograd(problem, monkeypatch, first_free, free_depths, reordered):
    scene, edges = problem
    if reordered:
        monkeypatch.setattr(adjustment, "FEW_POSES", 0)
        monkeypatch.setitem(adjustment.PIXELS_AT_ONCE, "cpu", 3 * PIXELS)
    damping = replace(FRONT_END, share=0)
    by_pose, by_depth, residual, counted = by_autograd(scene, edges)
    jacobian = torch.cat([by_pose[..., first_free:, :].flatten(3), by_depth.flatten(3) * free_depths], 3).flatten(0, 2)
    weighted = jacobian.T * (0.001 * edges.confidence * counted).flatten()
    poses = 6 * (5 - first_free)
    diagonal = torch.cat([torch.full((poses,), damping.fixed), 0.2 * scene.damping.flatten() + 1e-7])
    step = torch.linalg.solve(weighted @ jacobian + diagonal.diag(), weighted @ residual.flatten())
    wanted_poses = scene.world_to_cam.copy()
    wanted_poses[first_free:] = torch_exponential(step[:poses].view(-1, 6)).numpy() @ wanted_poses[first_free:]
    wanted_depths = scene.inverse_depth + step[poses:].view(5, PIXELS).float()
    assert step[:poses].abs().max() > 1e-3

    adjust(scene, edges, first_free, damping, free_depths, iterations=1)
    np.testing.assert_allclose(scene.world_to_cam, wanted_poses, atol=1e-6)
    torch.testing.assert_close(scene.inverse_depth, wanted_depths, rtol=0, atol=1e-5)


def test_a_system_that_cannot_be_solved_moves_no_pose(problem):
    scene, edges = problem
    before = scene.world_to_cam.copy()
    adjust(scene, edges, 1, replace(FRONT_END, fixed=-1e6))
    np.testing.assert_array_equal(scene.world_to_cam, before)


def test_distance_weighs_translation_most_and_knows_frames_that_share_nothing():
    scene = Scene.empty(Grid.of((64, 48), np.array([8000.0, 8000, 28, 20]), CPU), 4)
    scene.world_to_cam = exponential(
        np.array([[0.0] * 6, [0.01, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0.01, 0], [0, 0, -2, 0, 0, 0]])
    )
    distances = scene.distance(np.zeros(3, int), np.arange(1, 4))
    np.testing.assert_allclose(distances[:2], [10, 3], rtol=1e-3)
    assert distances[2] > 500
