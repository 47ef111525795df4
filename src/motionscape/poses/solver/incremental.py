"""A first estimate of the keyframes' cameras, grown from the start of a shot to its end."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import Bundle, Freedom, adjust
from motionscape.poses.bundle.lens_model import Optics
from motionscape.poses.bundle.state import (
    CENTRE,
    DIRECTION,
    INVERSE,
    ROTATION,
    USUAL,
    cameras_at_origin,
    rotations,
)
from motionscape.poses.solver.initialization import NOISE_PX, best_turn, oddness, seed
from motionscape.poses.tracking.tracks import Tracks

WINDOW = 12  # keyframes that are adjusted together
STRIDE = 3  # keyframes added between adjustments


def grow(tracks: Tracks, time_s: Array, lenses: Sequence[Optics], freedom: Freedom) -> Bundle:
    """`freedom` says what is unknown about the lens, which may be near any of `lenses`."""
    end = min(WINDOW, tracks.frames)
    start = seed(tracks.during(0, end), lenses, replace(freedom, time_s=time_s[:end], scene_depth=1.0))
    return Growth(tracks, time_s, start.cameras, start.optics, freedom).run()


def grow_back(bundle: Bundle, time_s: Array, freedom: Freedom) -> Bundle:
    """Grown again from its end. The start of a shot was solved knowing least, about both the lens and the scene."""
    start = bundle.cameras[::-1][:WINDOW].copy()
    start[:, CENTRE] /= bundle.scene_depth()[-1]
    back = Growth(bundle.tracks.reversed(), -time_s[::-1], start, bundle.optics, replace(freedom, optics={})).run()
    usual_inverse = 1 / back.scene_depth()[::-1][bundle.tracks.first]
    return Bundle.sighted(bundle.tracks, back.cameras[::-1].copy(), bundle.optics, NOISE_PX, usual_inverse).fitted(8)


class Growth:
    def __init__(self, tracks: Tracks, time_s: Array, start: Array, optics: Optics, freedom: Freedom) -> None:
        """`start` holds the first cameras, with the scene about 1 away. `tracks` are in order of first keyframe."""
        self.tracks, self.time_s, self.optics, self.freedom = tracks, time_s, optics, freedom
        self.cameras, self.points = cameras_at_origin(tracks.frames), np.zeros((len(tracks), 5))
        self.longest, self.usual_inverse = int(tracks.count.max()), 1.0
        self.end, self.sighted = len(start), 0  # the keyframes and the tracks that have an estimate
        self.cameras[: self.end] = start

    def run(self) -> Bundle:
        frames, lens_held = self.tracks.frames, replace(self.freedom, optics={})
        self._sight()
        usual_noise = self._adjust(0, self.freedom, 6).measured_noise()
        checked_at = calibrated_at = self.end
        while self.end < frames:
            for _ in range(min(STRIDE, frames - self.end)):
                self._add_keyframe()
            noise = self._adjust(max(self.end - WINDOW, 0), replace(lens_held, fixed=3), 3).measured_noise()
            if self.freedom.optics and self.end >= min(1.6 * calibrated_at, calibrated_at + 200):
                self._adjust(max(self.end - 300, 0), self.freedom, 4)
                calibrated_at = self.end
            patience = WINDOW // 2 if noise > 1.5 * usual_noise else max(WINDOW, min(checked_at, 60))
            if self.end - checked_at >= patience or self.end == frames:
                self._challenge(lens_held)
                checked_at = self.end
            usual_noise += 0.2 * (noise - usual_noise)
        return Bundle(self.tracks, self.cameras, self.points, self.tracks.first, self.optics, NOISE_PX)

    def _view(self, first: int, fewest: int = 2) -> tuple[Array, Bundle]:
        """What the keyframes from `first` on see."""
        near = np.arange(np.searchsorted(self.tracks.first, first - self.longest), self.sighted)
        seen = self.tracks.take(near).clipped(first, self.end)
        which = near[seen.count >= fewest]
        seen, origin = seen.take(seen.count >= fewest), max(first - self.longest, 0)
        seen = replace(seen, first=seen.first - origin)
        anchors = self.tracks.first[which] - origin
        return which, Bundle(seen, self.cameras[origin : self.end], self.points[which], anchors, self.optics, NOISE_PX)

    def _adjust(self, first: int, freedom: Freedom, steps: int) -> Bundle:
        which, bundle = self._view(first)
        origin = self.end - len(bundle.cameras)
        time_s, depth = self.time_s[first : self.end], bundle.scene_depth()[first - origin :]
        freedom = replace(freedom, fixed=first - origin + freedom.fixed, time_s=time_s, scene_depth=depth)
        bundle = adjust(bundle, freedom, steps, 0.01)
        self.cameras[origin : self.end], self.points[which], self.optics = bundle.cameras, bundle.points, bundle.optics
        recent = bundle.points[bundle.tracks.end >= len(bundle.cameras) - 1, INVERSE]
        if (recent > 0).any():
            self.usual_inverse = float(np.median(recent[recent > 0]))
        return bundle

    def _sight(self) -> None:
        """Gives a point to the tracks that two keyframes now see, and refits the young ones."""
        new = slice(self.sighted, int(np.searchsorted(self.tracks.first, self.end - 1)))
        self.points[new] = Bundle.sighted(
            self.tracks.take(new), self.cameras, self.optics, 1, self.usual_inverse
        ).points
        self.sighted = new.stop
        which, bundle = self._view(max(self.end - WINDOW, 0))
        young = (bundle.tracks.count <= 4) | (which >= new.start)
        self.points[which[young]] = bundle.take(young).fitted(5).points

    def _add_keyframe(self) -> None:
        last = self.end - 1
        before, now = self.cameras[last - 1], self.cameras[last]
        self.cameras[self.end] = now
        self.cameras[self.end, CENTRE] += now[CENTRE] - before[CENTRE]
        self.end += 1
        _, bundle = self._view(self.end - 1, fewest=1)
        if len(bundle.points) >= 3:
            anchors = bundle.cameras[bundle.anchors]
            towards = np.einsum("nij,nj->ni", rotations(anchors), bundle.points[:, DIRECTION])
            towards += bundle.points[:, INVERSE, None] * (anchors[:, CENTRE] - bundle.cameras[-1, CENTRE])
            towards /= np.linalg.norm(towards, axis=1, keepdims=True)
            bundle.cameras[-1, ROTATION] = best_turn(
                towards, self.optics.rays(bundle.tracks.xy(bundle.tracks.first))
            ).ravel()
            placing = Freedom(fixed=len(bundle.cameras) - 1, points=False)
            self.cameras[last + 1] = adjust(replace(bundle, noise=1.0), placing, 4, 0.02).cameras[-1]
        self._sight()

    def _challenge(self, freedom: Freedom) -> None:
        """Solves the latest keyframes afresh, and takes that solution if it is clearly better."""
        first = self.end - WINDOW
        near = slice(np.searchsorted(self.tracks.first, first - self.longest), self.sighted)
        window = replace(freedom, time_s=self.time_s[first : self.end], scene_depth=1.0)
        fresh = seed(self.tracks.take(near).during(first, self.end), [self.optics], window)
        old = Bundle.sighted(fresh.tracks, self.cameras[first : self.end], self.optics, fresh.noise, self.usual_inverse)
        old = adjust(old.fitted(6), replace(window, scene_depth=1 / self.usual_inverse), 2)
        if fresh.cost * oddness(fresh) > 0.96 * old.cost * oddness(old):
            return
        scale = 1 / self.usual_inverse
        turn, centre = rotations(self.cameras[first]).copy(), self.cameras[first, CENTRE].copy()
        self.cameras[first : self.end, ROTATION] = (turn @ rotations(fresh.cameras)).reshape(-1, 9)
        self.cameras[first : self.end, CENTRE] = centre + scale * fresh.cameras[:, CENTRE] @ turn.T
        which, bundle = self._view(first)
        bundle.points[:, INVERSE] = bundle.points[:, USUAL] = self.usual_inverse
        self.points[which] = bundle.fitted(8).points
        self._adjust(max(first - WINDOW, 0), freedom, 8)
