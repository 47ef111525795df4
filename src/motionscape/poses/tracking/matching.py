"""Frame-to-frame matching: pyramidal Lucas-Kanade, with DIS flow and ORB matches as fallbacks."""

import cv2
import numpy as np

from motionscape.cameras import pixel_grid
from motionscape.core.arrays import Array, Image
from motionscape.poses.tracking import patches
from motionscape.poses.tracking.patches import PAD

LEVELS = 4
NEIGHBOURHOOD = 0.09  # of the long side: how far a point's motion says something about its neighbours'
GOOD_NCC = 0.8
MIN_NEIGHBOURS = 6
MIN_DIS_SIDE_PX = 64  # pixels along either side; DIS refuses less
PRESMOOTHING_PX = 0.7  # the Gaussian's sigma
MAX_FLOW_GRADIENT = 0.45  # pixels per pixel
PROBE_POINTS = 70
DENSE_FLOW_BELOW = 0.75  # share of the points found


class Pyramid:
    def __init__(self, grey: Image) -> None:
        self.grey = grey
        # A little smoothing keeps aliasing and compression noise from pulling points towards whole pixels.
        self.levels = [cv2.GaussianBlur(grey.astype(np.float32), (3, 3), PRESMOOTHING_PX)]
        while len(self.levels) < LEVELS:
            self.levels.append(cv2.pyrDown(self.levels[-1]))
        self.padded = [cv2.copyMakeBorder(level, PAD, PAD, PAD, PAD, cv2.BORDER_REPLICATE) for level in self.levels]


def flow_field(xy: Array, flow: Array, at: Array, reach: float, weights: Array | float = 1.0) -> tuple[Array, Array]:
    """The flow (N,2) and its gradient (N,2,2) at some pixels, by robust locally weighted affine regression."""
    known = np.ones((5, len(xy)), np.float32)
    known[:2], known[2:4], known[4] = xy.T, flow.T, np.square(weights) + 1e-3

    def fit(where: Array) -> Array:
        affine = np.empty((len(where), 2, 3))
        x, y = np.ascontiguousarray(where.T, np.float32)
        patches.fit_local_affine(known, x, y, reach, affine)
        return affine

    residual = np.square(fit(xy)[..., 2] - flow).sum(axis=1)
    known[4] *= 1 / (1 + residual / (4 * np.median(residual) + 0.1)) ** 2 + 1e-6
    affine = fit(at)
    return affine[..., 2], np.clip(affine[..., :2], -MAX_FLOW_GRADIENT, MAX_FLOW_GRADIENT)


def flow_curvature(xy: Array, flow: Array, weights: Array, at: Array) -> Array:
    """The second derivatives (N,2,2,2; the flow's axis last) of one cubic fitted to the whole picture's flow."""
    middle, unit = xy.mean(axis=0), xy.std() + 1
    x, y = ((xy - middle) / unit).T
    terms = np.stack([np.ones(len(x)), x, y, x * x, x * y, y * y, x**3, x * x * y, x * y * y, y**3], axis=1)
    robust_weights = weights
    for _ in range(3):
        weighted = terms.T * robust_weights
        fit = np.linalg.solve(weighted @ terms + np.diag([0] * 3 + [1e-4] * 7) * robust_weights.sum(), weighted @ flow)
        residual = np.square(terms @ fit - flow).sum(axis=1)
        robust_weights = weights / (1 + residual / (4 * np.median(residual) + 0.1))
    x, y = ((at - middle) / unit).T[..., None]
    xx, yy = 2 * fit[3] + 6 * fit[6] * x + 2 * fit[7] * y, 2 * fit[5] + 2 * fit[8] * x + 6 * fit[9] * y
    cross = fit[4] + 2 * fit[7] * x + 2 * fit[8] * y
    return np.stack([xx, cross, cross, yy], axis=1).reshape(-1, 2, 2, 2) / unit**2


def inverse(matrices: Array) -> Array:
    """Of (N,2,2), several times faster than `np.linalg.inv`."""
    a, b, c, d = matrices.reshape(-1, 4).T
    return (np.stack([d, -b, -c, a], axis=1) / (a * d - b * c)[:, None]).reshape(-1, 2, 2)


class Matcher:
    """Matches between two frames. Found points guide the search for their neighbours."""

    def __init__(
        self, before: Pyramid, after: Pyramid, xy: Array, levels: Array, active: Array, sharpness: Array
    ) -> None:
        self.before, self.after, self.xy, self.sharpness = before, after, xy, sharpness
        self.levels = levels  # the finest at which each point has detail
        self.active = active  # the points whose motion says something about the scene's
        self.reach = NEIGHBOURHOOD * max(before.grey.shape)

    def match(self, flow: Array, gradient: Array) -> tuple[Array, Array]:
        """Each point's flow and its NCC there, from a prediction of the flow and its gradient."""
        flow, gradient, predicted = self._probe(flow, gradient)
        self.flow, self.ncc = self._track(np.arange(len(flow)), flow, gradient, 0 if predicted else 1)
        self._retry_from_neighbours(0 if predicted else 2)
        if not predicted and self.share < DENSE_FLOW_BELOW and min(self.before.grey.shape) >= MIN_DIS_SIDE_PX:
            self._retry(self.ncc < GOOD_NCC + 0.05, *self._dense_flow(), 1)
            self._retry_from_neighbours(1)
        return self.flow, self.ncc

    @property
    def share(self) -> float:
        """Of the points, how many have been found."""
        return float((self.ncc[self.active] > GOOD_NCC).sum() / max(self.active.sum(), 1))

    def _probe(self, flow: Array, gradient: Array) -> tuple[Array, Array, bool]:
        """The prediction, corrected by a coarse-to-fine search of a few points; and whether it was nearly right."""
        probes = np.flatnonzero(self.active & (self.sharpness >= min(0.15, np.median(self.sharpness))))
        probes = probes[:: max(1, len(probes) // PROBE_POINTS)]
        found, ncc = self._track(probes, flow, gradient, 3)
        if (good := ncc > GOOD_NCC).sum() < MIN_NEIGHBOURS:
            return flow, gradient, False
        probes, innovation = probes[good], (found - flow[probes])[good]
        change, gradient_change = flow_field(
            self.xy[probes], innovation, self.xy, 1.5 * self.reach, self.sharpness[probes]
        )
        predicted = good.mean() > 0.7 and np.percentile(np.abs(innovation), 90) < 0.7
        return (
            flow + change * self.active[:, None],
            np.clip(gradient + gradient_change * self.active[:, None, None], -MAX_FLOW_GRADIENT, MAX_FLOW_GRADIENT),
            predicted,
        )

    def _retry_from_neighbours(self, top_level: int) -> None:
        good = self.active & (self.ncc > GOOD_NCC)
        if good.sum() >= MIN_NEIGHBOURS:
            guess, gradient = self.field(good, self.flow)
            outlier = np.linalg.norm(self.flow - guess, axis=1) > 2 + 0.15 * np.linalg.norm(guess, axis=1)
            self._retry(outlier | ~good, guess, gradient, top_level)

    def _retry(self, which: Array, guess: Array, gradient: Array, top_level: int) -> None:
        again = np.flatnonzero(which & self.active)
        found, ncc = self._track(again, guess, gradient, top_level)
        # In a repeating pattern, the match nearer to the guess is the likelier one.
        nearer = np.linalg.norm(found - guess[again], axis=1) + 2 < np.linalg.norm((self.flow - guess)[again], axis=1)
        better = ncc > self.ncc[again] - 0.05 * nearer
        self.flow[again[better]], self.ncc[again[better]] = found[better], ncc[better]

    def _dense_flow(self) -> tuple[Array, Array]:
        """A prediction for near things that rush past, where no neighbour has been found yet."""
        search = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        search.setFinestScale(0)
        search.setVariationalRefinementIterations(1)
        before, after = (pyramid.levels[2].astype(np.uint8) for pyramid in (self.before, self.after))
        good = self.active & (self.ncc > GOOD_NCC)
        start = None
        if good.sum() >= MIN_NEIGHBOURS:
            grid = pixel_grid((16, 9))
            nodes = (grid + 0.5) / (16, 9) * self.before.grey.shape[::-1]
            coarse = flow_field(
                self.xy[good], self.flow[good], nodes.reshape(-1, 2), 2 * self.reach, self.sharpness[good]
            )[0]
            start = cv2.resize(coarse.reshape(grid.shape).astype(np.float32) / 4, before.shape[::-1])
        dense = search.calc(before, after, start)
        smooth = cv2.blur(dense, (11, 11))
        rows, columns = np.clip(np.round(self.xy[:, ::-1] / 4).astype(int), 0, np.subtract(before.shape, 1)).T
        gradient = np.stack([np.gradient(smooth, axis=axis)[rows, columns] for axis in (1, 0)], axis=-1)
        return 4.0 * dense[rows, columns].astype(float), np.clip(gradient, -MAX_FLOW_GRADIENT, MAX_FLOW_GRADIENT)

    def field(self, known: Array, flow: Array) -> tuple[Array, Array]:
        """The flow and its gradient at every point, going by the `known` ones."""
        return flow_field(self.xy[known], flow[known], self.xy, self.reach, self.sharpness[known])

    def orb_flow(self) -> tuple[Array, Array] | None:
        """A prediction that needs no history, for a jolt or dropped frames: a homography through ORB matches."""
        orb = cv2.ORB_create(700, nlevels=3, scaleFactor=1.4, edgeThreshold=15, fastThreshold=5)
        (keys, descriptors), (new_keys, new_descriptors) = (
            orb.detectAndCompute(p.grey, None) for p in (self.before, self.after)
        )
        if min(len(keys), len(new_keys)) < 12:
            return None
        pairs = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(descriptors, new_descriptors)
        if len(pairs) < 12:
            return None
        old, new = np.array([(keys[pair.queryIdx].pt, new_keys[pair.trainIdx].pt) for pair in pairs]).swapaxes(0, 1)
        moving = np.linalg.norm(new - old, axis=1) > 2  # standing still has been tried, and is what a logo does
        if moving.sum() < 12:
            return None
        old, new = old[moving], new[moving]
        homography, agree = cv2.findHomography(old, new, cv2.RANSAC, 8.0, maxIters=500)
        if homography is None or agree.sum() < 10:
            return None
        agree = agree.ravel() > 0
        return flow_field(old[agree], (new - old)[agree], self.xy, 4 * self.reach)

    def _track(self, which: Array, flow: Array, gradient: Array, top_level: int) -> tuple[Array, Array]:
        xy, back, finest = self.xy[which], inverse(np.eye(2) + gradient[which]), self.levels[which]
        moved, ncc = xy + flow[which], np.zeros(len(which))
        coarse, coarse_ncc = moved.copy(), ncc.copy()
        for level in range(max(top_level, finest.max(initial=0)), -1, -1):
            here = np.flatnonzero((finest == level) | (finest < level) & (level <= top_level))
            coarse[here], coarse_ncc[here] = moved[here], ncc[here]
            found, level_ncc = moved[here] / 2**level, ncc[here]
            images = self.before.padded[level], self.after.padded[level]
            patches.lucas_kanade(*images, xy[here] / 2**level, back[here], found, level_ncc)
            moved[here], ncc[here] = found * 2**level, level_ncc
        # Blur and compression wipe out fine detail first. Then the match at half the size counts, as a bare pass.
        rough = (ncc < GOOD_NCC) & (coarse_ncc > GOOD_NCC + 0.02)
        moved[rough] = coarse[rough]
        return moved - xy, np.where(rough, GOOD_NCC + 0.1 * (coarse_ncc - 0.8), ncc)
