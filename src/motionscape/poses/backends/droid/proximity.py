"""Which keyframes to join by edges."""

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.backends.droid.geometry import Scene

PREDECESSORS = 3
SUBSAMPLED_PIXELS = 60


def choose_edges(
    scene: Scene, first: int, earliest: int, existing: Array, within: float, radius: int, most: int
) -> Array:
    """New pairs (E,2) in both directions: each keyframe from `first` on with its predecessors, then with the nearest
    others back to `earliest`, until there are about `most`. No two of those lie within `radius` of each other."""
    chosen = [(i, j) for i in range(first, len(scene)) for j in range(max(i - PREDECESSORS, 0), i)]
    known = set(map(tuple, existing.tolist()))
    suppressed = {near for i, j in known if i > j and i + radius >= first for near in _around(i, j, radius)}
    for i, j in _near_pairs(scene, first, earliest, within).tolist():
        if 2 * len(chosen) > most:
            break
        if (i, j) not in suppressed:
            chosen.append((i, j))
            suppressed.update(_around(i, j, radius))
    return np.array([pair for i, j in chosen for pair in ((i, j), (j, i)) if pair not in known], int).reshape(-1, 2)


def _around(i: int, j: int, radius: int) -> list[tuple[int, int]]:
    reach = min(max(i - j - 2, 0), radius)
    return [(i + a, j + b) for a in range(-reach, reach + 1) for b in range(abs(a) - reach, reach - abs(a) + 1)]


def _near_pairs(scene: Scene, first: int, earliest: int, within: float) -> Array:
    """Nearest first. All pairs are judged by a few pixels, and only the likely ones by all."""
    subsampled, _ = scene.subsampled(SUBSAMPLED_PIXELS, earliest)
    likely = [np.zeros((0, 2), int)]
    for i in range(max(first, earliest + PREDECESSORS + 1), len(scene)):
        pairs = np.column_stack(np.broadcast_arrays(i, np.arange(earliest, i - PREDECESSORS)))
        likely.append(pairs[_distances(subsampled, pairs - earliest, 0.5) <= 1.5 * within])
    pairs = np.concatenate(likely)
    distances = _distances(scene, pairs, 0.75)
    order = np.argsort(distances, kind="stable")
    return pairs[order[distances[order] <= within]]


def _distances(scene: Scene, pairs: Array, least_share: float) -> Array:
    step = max(2**18 // scene.inverse_depth.shape[1], 1)
    batches = (pairs[start : start + step] for start in range(0, len(pairs), step))
    return np.concatenate([np.zeros(0), *(scene.distance(each[:, 0], each[:, 1], least_share) for each in batches)])
