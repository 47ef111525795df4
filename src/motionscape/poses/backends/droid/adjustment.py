"""Dense bundle adjustment: Gauss-Newton on poses and every pixel's inverse depth.

The work per pixel runs on the device, a batch of edges at a time, and in terms of each edge's relative pose, which
halves it. What is left once depths are eliminated is small, and is solved on the host in float64.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.linalg import solveh_banded
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee
from torch import Tensor

from motionscape.core.arrays import Array
from motionscape.poses.backends.droid.frame_graph import Edges
from motionscape.poses.backends.droid.geometry import NEAREST_COUNTED, Grid, Scene, adjoint, exponential

RESIDUAL, BY_DEPTH = 6, 7  # rows of `linearise`, after the six of the pose
LEAST_INVERSE_DEPTH = 0.001
PIXELS_AT_ONCE = {"cpu": 2**15, "cuda": 2**20}
FEW_POSES = 50  # not worth reordering


@dataclass(frozen=True)
class Damping:
    fixed: float  # added to the diagonal of the poses' system
    share: float  # of that diagonal, added too
    depths: float = np.inf  # the most of the network's damping of a depth that is heeded
    tolerance: float = np.inf  # in pixels of the released grid; a larger error pulls no harder
    moves: bool = True  # false lets cameras only turn


FRONT_END, BACK_END = Damping(0.1, 1e-4), Damping(0.01, 1e-5, tolerance=0.25)
# Steps cost little beside the network's updates, and where baselines are short the released damping needs hundreds.
LIGHT_DAMPING = Damping(0.001, 1e-6, depths=2e-4, tolerance=0.25)


def linearise(
    grid: Grid,
    source_to_target: Tensor,
    inverse_depth: Tensor,
    correspondences: Tensor,
    weight: Tensor,
    tolerance: float = np.inf,
) -> Tensor:
    """E,2,8,P, weighed by the root of `weight`: for x and y, the reprojection's derivatives and the residual."""
    points = grid.moved(source_to_target, inverse_depth)
    counted = points[:, 2:] > NEAREST_COUNTED
    near = counted / points[:, 2:].clamp(min=NEAREST_COUNTED)
    flat, move = points[:, :2] * near, source_to_target[..., 3:]
    residual = (correspondences - grid.centre) / grid.focal - flat
    weight = weight * counted * (1 + residual.square().sum(1, keepdim=True) * (grid.focal / tolerance) ** 2).rsqrt()
    by_depth = (move[:, :2] - move[:, 2:] * flat) * near
    (x, y), inverse = flat.unbind(1), inverse_depth * near[:, 0]
    xy, zero = x * y, torch.zeros_like(x)
    along_x = inverse, zero, -inverse * x, -xy, 1 + x * x, -y, residual[:, 0], by_depth[:, 0]
    along_y = zero, inverse, -inverse * y, -1 - y * y, xy, x, residual[:, 1], by_depth[:, 1]
    return torch.stack([*along_x, *along_y], 1).unflatten(1, (2, 8)).mul_(weight.sqrt()[:, :, None] * grid.focal)


class _Batch:
    """Edges as a table with a row for each source. A row's poses are the source's, then its targets'."""

    def __init__(self, edges: Edges) -> None:
        self.edges = edges
        self.sources, starts, counts = np.unique(edges.source, return_index=True, return_counts=True)
        self.filled = np.arange(counts.max()) < counts[:, None]
        self.slots = np.where(self.filled, starts[:, None] + np.arange(counts.max()), starts[:, None])
        self.poses = np.column_stack([self.sources, edges.target[self.slots]])

    def reduce(self, scene: Scene, damping: Damping, free_depths: bool) -> tuple[Array, Array]:
        """For each row, the matrix and right-hand side of its poses."""
        edges, (rows, width) = self.edges, self.slots.shape
        relative, device = scene.relative(edges.source, edges.target), scene.inverse_depth.device
        observed = (
            edges.correspondences.to(device),
            0.001 * edges.confidence.to(device),
            damping.tolerance * scene.grid.unit,
        )
        terms = linearise(scene.grid, scene.tensor(relative[:, :3]), scene.inverse_depth[edges.source], *observed)
        own = (terms @ terms.mT).sum(1)
        normal = (
            -self._eliminate(scene, terms, damping) if free_depths else np.zeros((rows, 6 * width + 1, 6 * width + 1))
        )
        own = own.cpu().numpy()[self.slots] * self.filled[..., None, None]
        diagonal = np.arange(6 * width).reshape(-1, 6)
        normal[:, diagonal[..., None], diagonal[:, None]] += own[..., :6, :6]
        normal[:, :-1, -1] += own[..., :6, RESIDUAL].reshape(rows, -1)

        # An edge's relative pose steps by its target's step, less its source's as the target sees it.
        self.to_relative = np.zeros((rows, 6 * width, 6 * width + 6))
        self.to_relative[..., :6], self.to_relative[..., 6:] = (
            -adjoint(relative)[self.slots].reshape(rows, -1, 6),
            np.eye(6 * width),
        )
        half = self.to_relative.mT @ normal[:, :-1]
        return half[..., :-1] @ self.to_relative, half[..., -1]

    def _eliminate(self, scene: Scene, terms: Tensor, damping: Damping) -> Array:
        """The Schur complement's share of each row's matrix, with the right-hand side as its last column."""
        with_depth = torch.addcmul(terms[:, 0] * terms[:, 0, BY_DEPTH:], terms[:, 1], terms[:, 1, BY_DEPTH:])
        table = with_depth[self.slots].mul_(scene.tensor(self.filled)[..., None, None])
        gradient, hessian = table[:, :, RESIDUAL:].sum(1, keepdim=True).unbind(2)
        coupling = torch.cat([table[:, :, :6].flatten(1, 2), gradient], 1)
        solved = coupling / (hessian + 0.2 * scene.damping[self.sources][:, None].clamp(max=damping.depths) + 1e-7)
        self.depth_response = solved.to(self.edges.correspondences.device)
        return (coupling @ solved.mT).cpu().numpy().astype(float)

    def step_depths(self, scene: Scene, steps: Array) -> None:
        relative_steps = (self.to_relative @ steps[self.poses].reshape(len(self.poses), -1, 1))[..., 0]
        mix = scene.tensor(np.column_stack([-relative_steps, np.ones(len(self.poses))]))
        change = (mix[:, None] @ self.depth_response.to(mix.device))[:, 0].nan_to_num(0, 0, 0)
        scene.inverse_depth[self.sources] = (scene.inverse_depth[self.sources] + change).clamp(min=LEAST_INVERSE_DEPTH)


def adjust(
    scene: Scene, edges: Edges, first_free: int, damping: Damping, free_depths: bool = True, iterations: int = 2
) -> None:
    """Moves the poses from `first_free` on, and the depths of every source."""
    pixels_at_once = PIXELS_AT_ONCE[scene.inverse_depth.device.type]
    batches = [_Batch(batch) for batch in edges.batches(pixels_at_once // scene.inverse_depth.shape[1])]
    free = _banded_order(batches, first_free, len(scene))
    rank = np.full(len(scene), -1)
    rank[free] = np.arange(len(free))
    ranks = [rank[batch.poses] for batch in batches]
    reach = max((each.max(1) - np.where(each < 0, len(free), each).min(1)).max() for each in ranks)

    for _ in range(iterations):
        band, right = np.zeros((6 * max(reach, 0) + 6, 6 * len(free))), np.zeros(6 * len(free))
        for batch, each in zip(batches, ranks, strict=True):
            matrices, sides = batch.reduce(scene, damping, free_depths)
            unknowns = (6 * each[..., None] + np.arange(6)).reshape(len(each), -1)
            row, column = unknowns[:, :, None], unknowns[:, None]
            lower = (row >= column) & (column >= 0)
            np.add.at(band.reshape(-1), ((row - column) * len(right) + column)[lower], matrices[lower])
            np.add.at(right, unknowns[unknowns >= 0], sides[unknowns >= 0])
        band[0] += damping.fixed + damping.share * band[0]
        band[0].reshape(-1, 6)[:, :3] += 0 if damping.moves else 1e30
        steps = np.zeros((len(scene), 6))
        steps[free] = _solve(band, right).reshape(-1, 6)
        steps[:, :3] *= damping.moves
        for batch in batches if free_depths else ():
            batch.step_depths(scene, steps)
        scene.world_to_cam[free] = exponential(steps[free]) @ scene.world_to_cam[free]


def _solve(band: Array, right: Array) -> Array:
    try:
        return solveh_banded(band, right, lower=True)
    except ValueError:  # not positive definite, or not finite
        return np.zeros_like(right)


def _banded_order(batches: list[_Batch], first_free: int, count: int) -> Array:
    """The free poses, with those that share a source close together. Loops then barely widen the band."""
    if count - first_free <= FEW_POSES:
        return np.arange(first_free, count)
    poses = np.concatenate([batch.poses.ravel() for batch in batches])
    sources = np.concatenate([batch.sources.repeat(batch.poses.shape[1]) for batch in batches])
    sees = csr_array((np.ones(len(poses)), (sources, poses)), (count, count))[:, first_free:]
    return first_free + reverse_cuthill_mckee((sees.T @ sees).tocsr(), symmetric_mode=True)
