"""Finding where points of one frame went in the next."""

import cv2
import numpy as np

from motionscape.arrays import Array, Image
from motionscape.odometry import patches
from motionscape.odometry.patches import PAD

LEVELS = 5
GOOD_LIKENESS = 0.8
FEWEST_GUIDES = 6


class Pyramid:
    def __init__(self, grey: Image) -> None:
        self.grey = grey
        # A little smoothing keeps aliasing and compression noise from pulling points towards whole pixels.
        self.levels = [cv2.GaussianBlur(grey.astype(np.float32), (3, 3), 0.7)]
        while len(self.levels) < LEVELS:
            self.levels.append(cv2.pyrDown(self.levels[-1]))
        self.padded = [cv2.copyMakeBorder(level, PAD, PAD, PAD, PAD, cv2.BORDER_REPLICATE) for level in self.levels]


def flow_field(xy: Array, flow: Array, at: Array, reach: float) -> tuple[Array, Array]:
    """The flow (N,2) and its gradient (N,2,2) at some pixels, from the flow nearby, with stray vectors discounted."""
    known = np.ones((5, len(xy)), np.float32)
    known[:2], known[2:4] = xy.T, flow.T

    def fit(where: Array) -> Array:
        affine = np.empty((len(where), 2, 3))
        x, y = np.ascontiguousarray(where.T, np.float32)
        patches.fit_locally(known, x, y, reach, affine)
        return affine

    stray = np.square(fit(xy)[..., 2] - flow).sum(axis=1)
    known[4] = 1 / (1 + stray / (4 * np.median(stray) + 0.1)) ** 2 + 1e-6
    affine = fit(at)
    return affine[..., 2], np.clip(affine[..., :2], -0.45, 0.45)


def inverse(matrices: Array) -> Array:
    """Of (N,2,2), several times faster than `np.linalg.inv`."""
    a, b, c, d = matrices.reshape(-1, 4).T
    return (np.stack([d, -b, -c, a], axis=1) / (a * d - b * c)[:, None]).reshape(-1, 2, 2)


class Matcher:
    """Matches between two frames. Found points guide the search for their neighbours."""

    def __init__(self, before: Pyramid, after: Pyramid, xy: Array, guides: Array) -> None:
        self.before, self.after, self.xy = before, after, xy
        self.guides = guides  # the points whose motion says something about the scene's
        self.reach = 0.06 * max(before.grey.shape)

    def match(self, flow: Array, gradient: Array) -> tuple[Array, Array]:
        """Each point's flow and the likeness of its patch there, from a prediction of the flow and its gradient."""
        scouts = np.flatnonzero(self.guides)
        scouts = scouts[:: max(1, len(scouts) // 70)]
        guess, likeness = flow.copy(), np.zeros(len(flow))
        found, alike = self._follow(scouts, flow, gradient, 3)
        if (good := alike > GOOD_LIKENESS).sum() >= FEWEST_GUIDES:
            surprise = found[good] - flow[scouts[good]]
            change, bend = flow_field(self.xy[scouts[good]], surprise, self.xy, 2 * self.reach)
            guess[self.guides] += change[self.guides]
            gradient = np.clip(gradient + bend * self.guides[:, None, None], -0.45, 0.45)
        calm = good.mean() > 0.7 and np.percentile(np.abs(surprise), 90) < 0.7 if good.sum() >= FEWEST_GUIDES else False
        flow, likeness = self._follow(np.arange(len(flow)), guess, gradient, 0 if calm else 1)
        for level in (2, 0):
            good = self.guides & (likeness > GOOD_LIKENESS)
            if (calm and level) or good.sum() < FEWEST_GUIDES:
                continue
            guess, gradient = flow_field(self.xy[good], flow[good], self.xy, self.reach)
            astray = np.linalg.norm(flow - guess, axis=1) > 2 + 0.15 * np.linalg.norm(guess, axis=1)
            again = np.flatnonzero(self.guides & (astray | (likeness < GOOD_LIKENESS)))
            found, alike = self._follow(again, guess, gradient, level)
            nearer = astray[again] & (np.linalg.norm(found - guess[again], axis=1) < 2)
            better = alike > likeness[again] - 0.05 * nearer
            flow[again[better]], likeness[again[better]] = found[better], alike[better]
        return flow, likeness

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
        homography, agree = cv2.findHomography(old, new, cv2.RANSAC, 8.0, maxIters=500)
        if homography is None or agree.sum() < 10:
            return None
        agree = agree.ravel() > 0
        return flow_field(old[agree], (new - old)[agree], self.xy, 4 * self.reach)

    def _follow(self, which: Array, flow: Array, gradient: Array, top_level: int) -> tuple[Array, Array]:
        xy, back = self.xy[which], inverse(np.eye(2) + gradient[which])
        moved, likeness = xy + flow[which], np.empty(len(which))
        for level in range(top_level, -1, -1):
            moved /= 2**level
            patches.follow(self.before.padded[level], self.after.padded[level], xy / 2**level, back, moved, likeness)
            moved *= 2**level
        return moved - xy, likeness
