"""Incremental structure from motion over keyframes, with sliding-window bundle adjustment."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import Bundle, BundleOptions, adjust
from motionscape.poses.bundle.lens_model import LensModel
from motionscape.poses.bundle.state import (
    BEARING,
    CENTRE,
    INVERSE,
    POINT_WIDTH,
    PRIOR_INVERSE,
    ROTATION,
    cameras_at_origin,
    rotations,
)
from motionscape.poses.solver.initialization import NOISE_PX, fit_rotation, ground_prior_factor, initialize
from motionscape.poses.tracking.tracks import Tracks

WINDOW = 12  # keyframes that are adjusted together
STRIDE = 3  # keyframes added between adjustments
REINITIALIZE_BELOW = 0.96  # ratio of the new solution's cost to the old one's


def reconstruct_forwards(tracks: Tracks, time_s: Array, lenses: Sequence[LensModel], options: BundleOptions) -> Bundle:
    """`options` says what is unknown about the lens, which may be near any of `lenses`."""
    end = min(WINDOW, tracks.frames)
    start = initialize(tracks.during(0, end), lenses, replace(options, time_s=time_s[:end], scene_depth=1.0))
    return IncrementalMapper(tracks, time_s, start.cameras, start.lens_model, options).run()


def reconstruct_backwards(bundle: Bundle, time_s: Array, options: BundleOptions) -> Bundle:
    """Solved again from its end, since its start was solved knowing least about the lens and the scene."""
    start = bundle.cameras[::-1][:WINDOW].copy()
    start[:, CENTRE] /= bundle.scene_depth()[-1]
    back = IncrementalMapper(
        bundle.tracks.reversed(), -time_s[::-1], start, bundle.lens_model, replace(options, lens_model={})
    ).run()
    prior_inverse = 1 / back.scene_depth()[::-1][bundle.tracks.first]
    return Bundle.from_first_rays(
        bundle.tracks, back.cameras[::-1].copy(), bundle.lens_model, NOISE_PX, prior_inverse
    ).triangulated(8)


class IncrementalMapper:
    def __init__(
        self, tracks: Tracks, time_s: Array, start: Array, lens_model: LensModel, options: BundleOptions
    ) -> None:
        """`start` holds the first cameras, with the scene about 1 away. `tracks` are in order of first keyframe."""
        self.tracks, self.time_s, self.lens_model, self.options = tracks, time_s, lens_model, options
        self.cameras, self.points = cameras_at_origin(tracks.frames), np.zeros((len(tracks), POINT_WIDTH))
        self.longest, self.prior_inverse = int(tracks.count.max()), 1.0
        self.end, self.initialized = len(start), 0  # the keyframes and the tracks that have an estimate
        self.cameras[: self.end] = start

    def run(self) -> Bundle:
        frames, lens_held = self.tracks.frames, replace(self.options, lens_model={})
        self._triangulate_new()
        usual_noise = self._adjust(0, self.options, 6).measured_noise()
        checked_at = calibrated_at = self.end
        while self.end < frames:
            for _ in range(min(STRIDE, frames - self.end)):
                self._add_keyframe()
            noise = self._adjust(max(self.end - WINDOW, 0), replace(lens_held, fixed=3), 3).measured_noise()
            if self.options.lens_model and self.end >= min(1.6 * calibrated_at, calibrated_at + 200):
                self._adjust(max(self.end - 300, 0), self.options, 4)
                calibrated_at = self.end
            patience = WINDOW // 2 if noise > 1.5 * usual_noise else max(WINDOW, min(checked_at, 60))
            if self.end - checked_at >= patience or self.end == frames:
                self._reinitialize(lens_held)
                checked_at = self.end
            usual_noise += 0.2 * (noise - usual_noise)
        return Bundle(self.tracks, self.cameras, self.points, self.tracks.first, self.lens_model, NOISE_PX)

    def _window_bundle(self, first: int, fewest: int = 2) -> tuple[Array, Bundle]:
        """What the keyframes from `first` on see."""
        near = np.arange(np.searchsorted(self.tracks.first, first - self.longest), self.initialized)
        seen = self.tracks.take(near).clipped(first, self.end)
        which = near[seen.count >= fewest]
        seen, origin = seen.take(seen.count >= fewest), max(first - self.longest, 0)
        seen = replace(seen, first=seen.first - origin)
        anchors = self.tracks.first[which] - origin
        return which, Bundle(
            seen, self.cameras[origin : self.end], self.points[which], anchors, self.lens_model, NOISE_PX
        )

    def _adjust(self, first: int, options: BundleOptions, steps: int) -> Bundle:
        which, bundle = self._window_bundle(first)
        origin = self.end - len(bundle.cameras)
        time_s, depth = self.time_s[first : self.end], bundle.scene_depth()[first - origin :]
        options = replace(options, fixed=first - origin + options.fixed, time_s=time_s, scene_depth=depth)
        bundle = adjust(bundle, options, steps, 0.01)
        self.cameras[origin : self.end], self.points[which], self.lens_model = (
            bundle.cameras,
            bundle.points,
            bundle.lens_model,
        )
        recent = bundle.points[bundle.tracks.end >= len(bundle.cameras) - 1, INVERSE]
        if (recent > 0).any():
            self.prior_inverse = float(np.median(recent[recent > 0]))
        return bundle

    def _triangulate_new(self) -> None:
        """Triangulates the tracks that two keyframes now see, and the young ones again."""
        new = slice(self.initialized, int(np.searchsorted(self.tracks.first, self.end - 1)))
        self.points[new] = Bundle.from_first_rays(
            self.tracks.take(new), self.cameras, self.lens_model, 1, self.prior_inverse
        ).points
        self.initialized = new.stop
        which, bundle = self._window_bundle(max(self.end - WINDOW, 0))
        young = (bundle.tracks.count <= 4) | (which >= new.start)
        self.points[which[young]] = bundle.take(young).triangulated(5).points

    def _add_keyframe(self) -> None:
        last = self.end - 1
        before, now = self.cameras[last - 1], self.cameras[last]
        self.cameras[self.end] = now
        self.cameras[self.end, CENTRE] += now[CENTRE] - before[CENTRE]
        self.end += 1
        _, bundle = self._window_bundle(self.end - 1, fewest=1)
        if len(bundle.points) >= 3:
            anchors = bundle.cameras[bundle.anchors]
            towards = np.einsum("nij,nj->ni", rotations(anchors), bundle.points[:, BEARING])
            towards += bundle.points[:, INVERSE, None] * (anchors[:, CENTRE] - bundle.cameras[-1, CENTRE])
            towards /= np.linalg.norm(towards, axis=1, keepdims=True)
            bundle.cameras[-1, ROTATION] = fit_rotation(
                towards, self.lens_model.rays(bundle.tracks.xy(bundle.tracks.first))
            ).ravel()
            placing = BundleOptions(fixed=len(bundle.cameras) - 1, points=False)
            self.cameras[last + 1] = adjust(replace(bundle, noise=1.0), placing, 4, 0.02).cameras[-1]
        self._triangulate_new()

    def _reinitialize(self, options: BundleOptions) -> None:
        """Re-initialises the latest keyframes, and takes that solution if it is clearly better."""
        first = self.end - WINDOW
        near = slice(np.searchsorted(self.tracks.first, first - self.longest), self.initialized)
        window = replace(options, time_s=self.time_s[first : self.end], scene_depth=1.0)
        fresh = initialize(self.tracks.take(near).during(first, self.end), [self.lens_model], window)
        old = Bundle.from_first_rays(
            fresh.tracks, self.cameras[first : self.end], self.lens_model, fresh.noise, self.prior_inverse
        )
        old = adjust(old.triangulated(6), replace(window, scene_depth=1 / self.prior_inverse), 2)
        if fresh.cost * ground_prior_factor(fresh) > REINITIALIZE_BELOW * old.cost * ground_prior_factor(old):
            return
        scale = 1 / self.prior_inverse
        turn, centre = rotations(self.cameras[first]).copy(), self.cameras[first, CENTRE].copy()
        self.cameras[first : self.end, ROTATION] = (turn @ rotations(fresh.cameras)).reshape(-1, 9)
        self.cameras[first : self.end, CENTRE] = centre + scale * fresh.cameras[:, CENTRE] @ turn.T
        which, bundle = self._window_bundle(first)
        bundle.points[:, INVERSE] = bundle.points[:, PRIOR_INVERSE] = self.prior_inverse
        self.points[which] = bundle.triangulated(8).points
        self._adjust(max(first - WINDOW, 0), options, 8)
