"""Finding where points of one frame went in the next."""

import cv2
import numpy as np

from motionscape.cameras import pixel_grid
from motionscape.core.arrays import Array, Image
from motionscape.poses.tracking import patches
from motionscape.poses.tracking.patches import PAD

LEVELS = 4
REACH = 0.09  # of the long side: how far a point's motion says something about its neighbours'
GOOD_LIKENESS = 0.8
FEWEST_GUIDES = 6
SMALLEST_DENSE = 64  # pixels along either side; DIS refuses less


class Pyramid:
    def __init__(self, grey: Image) -> None:
        self.grey = grey
        # A little smoothing keeps aliasing and compression noise from pulling points towards whole pixels.
        self.levels = [cv2.GaussianBlur(grey.astype(np.float32), (3, 3), 0.7)]
        while len(self.levels) < LEVELS:
            self.levels.append(cv2.pyrDown(self.levels[-1]))
        self.padded = [cv2.copyMakeBorder(level, PAD, PAD, PAD, PAD, cv2.BORDER_REPLICATE) for level in self.levels]


def flow_field(xy: Array, flow: Array, at: Array, reach: float, weights: Array | float = 1.0) -> tuple[Array, Array]:
    """The flow (N,2) and its gradient (N,2,2) at some pixels, from the flow nearby, with stray vectors discounted."""
    known = np.ones((5, len(xy)), np.float32)
    known[:2], known[2:4], known[4] = xy.T, flow.T, np.square(weights) + 1e-3

    def fit(where: Array) -> Array:
        affine = np.empty((len(where), 2, 3))
        x, y = np.ascontiguousarray(where.T, np.float32)
        patches.fit_locally(known, x, y, reach, affine)
        return affine

    stray = np.square(fit(xy)[..., 2] - flow).sum(axis=1)
    known[4] *= 1 / (1 + stray / (4 * np.median(stray) + 0.1)) ** 2 + 1e-6
    affine = fit(at)
    return affine[..., 2], np.clip(affine[..., :2], -0.45, 0.45)


def flow_curvature(xy: Array, flow: Array, weights: Array, at: Array) -> Array:
    """The second derivatives (N,2,2,2; the flow's axis last) of one cubic fitted to the whole picture's flow."""
    middle, unit = xy.mean(axis=0), xy.std() + 1
    x, y = ((xy - middle) / unit).T
    terms = np.stack([np.ones(len(x)), x, y, x * x, x * y, y * y, x**3, x * x * y, x * y * y, y**3], axis=1)
    trust = weights
    for _ in range(3):
        weighed = terms.T * trust
        fit = np.linalg.solve(weighed @ terms + np.diag([0] * 3 + [1e-4] * 7) * trust.sum(), weighed @ flow)
        stray = np.square(terms @ fit - flow).sum(axis=1)
        trust = weights / (1 + stray / (4 * np.median(stray) + 0.1))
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
        self, before: Pyramid, after: Pyramid, xy: Array, levels: Array, guides: Array, sharpness: Array
    ) -> None:
        self.before, self.after, self.xy, self.sharpness = before, after, xy, sharpness
        self.levels = levels  # the finest at which each point has detail
        self.guides = guides  # the points whose motion says something about the scene's
        self.reach = REACH * max(before.grey.shape)

    def match(self, flow: Array, gradient: Array) -> tuple[Array, Array]:
        """Each point's flow and the likeness of its patch there, from a prediction of the flow and its gradient."""
        flow, gradient, calm = self._scout(flow, gradient)
        self.flow, self.likeness = self._follow(np.arange(len(flow)), flow, gradient, 0 if calm else 1)
        self._ask_neighbours(0 if calm else 2)
        if not calm and self.share < 0.75 and min(self.before.grey.shape) >= SMALLEST_DENSE:
            self._retry(self.likeness < GOOD_LIKENESS + 0.05, *self._dense_flow(), 1)
            self._ask_neighbours(1)
        return self.flow, self.likeness

    @property
    def share(self) -> float:
        """Of the points, how many have been found."""
        return float((self.likeness[self.guides] > GOOD_LIKENESS).sum() / max(self.guides.sum(), 1))

    def _scout(self, flow: Array, gradient: Array) -> tuple[Array, Array, bool]:
        """The prediction, corrected by a few points that search widely; and whether it was nearly right."""
        scouts = np.flatnonzero(self.guides & (self.sharpness >= min(0.15, np.median(self.sharpness))))
        scouts = scouts[:: max(1, len(scouts) // 70)]
        found, likeness = self._follow(scouts, flow, gradient, 3)
        if (good := likeness > GOOD_LIKENESS).sum() < FEWEST_GUIDES:
            return flow, gradient, False
        scouts, surprise = scouts[good], (found - flow[scouts])[good]
        change, bend = flow_field(self.xy[scouts], surprise, self.xy, 1.5 * self.reach, self.sharpness[scouts])
        calm = good.mean() > 0.7 and np.percentile(np.abs(surprise), 90) < 0.7
        return (
            flow + change * self.guides[:, None],
            np.clip(gradient + bend * self.guides[:, None, None], -0.45, 0.45),
            calm,
        )

    def _ask_neighbours(self, top_level: int) -> None:
        good = self.guides & (self.likeness > GOOD_LIKENESS)
        if good.sum() >= FEWEST_GUIDES:
            guess, gradient = self.field(good, self.flow)
            astray = np.linalg.norm(self.flow - guess, axis=1) > 2 + 0.15 * np.linalg.norm(guess, axis=1)
            self._retry(astray | ~good, guess, gradient, top_level)

    def _retry(self, which: Array, guess: Array, gradient: Array, top_level: int) -> None:
        again = np.flatnonzero(which & self.guides)
        found, likeness = self._follow(again, guess, gradient, top_level)
        # In a repeating pattern, the match nearer to the guess is the likelier one.
        nearer = np.linalg.norm(found - guess[again], axis=1) + 2 < np.linalg.norm((self.flow - guess)[again], axis=1)
        better = likeness > self.likeness[again] - 0.05 * nearer
        self.flow[again[better]], self.likeness[again[better]] = found[better], likeness[better]

    def _dense_flow(self) -> tuple[Array, Array]:
        """A prediction for near things that rush past, where no neighbour has been found yet."""
        search = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        search.setFinestScale(0)
        search.setVariationalRefinementIterations(1)
        before, after = (pyramid.levels[2].astype(np.uint8) for pyramid in (self.before, self.after))
        good = self.guides & (self.likeness > GOOD_LIKENESS)
        start = None
        if good.sum() >= FEWEST_GUIDES:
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
        return 4.0 * dense[rows, columns].astype(float), np.clip(gradient, -0.45, 0.45)

    def field(self, known: Array, flow: Array) -> tuple[Array, Array]:
        """The flow and its gradient at every point, going by the `known` ones."""
        return flow_field(self.xy[known], flow[known], self.xy, self.reach, self.sharpness[known])

    def described_flow(self) -> tuple[Array, Array] | None:
        """A prediction that needs no history, for a jolt or dropped frames: a homography through ORB matches."""
        orb = cv2.ORB_create(700, nlevels=3, scaleFactor=1.4, edgeThreshold=15, fastThreshold=5)
        (keys, words), (new_keys, new_words) = (orb.detectAndCompute(p.grey, None) for p in (self.before, self.after))
        if min(len(keys), len(new_keys)) < 12:
            return None
        pairs = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(words, new_words)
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

    def _follow(self, which: Array, flow: Array, gradient: Array, top_level: int) -> tuple[Array, Array]:
        xy, back, finest = self.xy[which], inverse(np.eye(2) + gradient[which]), self.levels[which]
        moved, likeness = xy + flow[which], np.zeros(len(which))
        coarse, coarse_likeness = moved.copy(), likeness.copy()
        for level in range(max(top_level, finest.max(initial=0)), -1, -1):
            here = np.flatnonzero((finest == level) | (finest < level) & (level <= top_level))
            coarse[here], coarse_likeness[here] = moved[here], likeness[here]
            found, alike = moved[here] / 2**level, likeness[here]
            images = self.before.padded[level], self.after.padded[level]
            patches.follow(*images, xy[here] / 2**level, back[here], found, alike)
            moved[here], likeness[here] = found * 2**level, alike
        # Blur and compression wipe out fine detail first. Then the match at half the size counts, as a bare pass.
        rough = (likeness < GOOD_LIKENESS) & (coarse_likeness > GOOD_LIKENESS + 0.02)
        moved[rough] = coarse[rough]
        return moved - xy, np.where(rough, GOOD_LIKENESS + 0.1 * (coarse_likeness - 0.8), likeness)
