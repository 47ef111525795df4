"""An adjusted bundle with the model that it was adjusted under, and ways to compare such models."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import Bundle, Freedom, adjust, leap, linearise
from motionscape.poses.bundle.lens_model import ALPHA, CX, CY, LOG_ASPECT, LOG_FOCAL, QUARTIC, READOUT, STRETCH
from motionscape.poses.bundle.priors import measure_swing, measure_throttle
from motionscape.poses.bundle.state import CENTRE, USUAL

# The spread of the prior on each unknown.
SHUTTER = {READOUT: 0.4}
PLAIN_LENS = {LOG_FOCAL: 0.28, ALPHA: 0.25}
OFF_CENTRE = {CX: 10.0, CY: 10.0, QUARTIC: 0.05}
SQUEEZED = {LOG_ASPECT: 0.05}
WIDE_MODE = {STRETCH: 0.15, LOG_ASPECT: 0.15, QUARTIC: 0.3}
FOCAL_SLACK = 0.3  # under this, the error of the focal length has been a few percent at most


@dataclass(frozen=True)
class Fit:
    bundle: Bundle
    freedom: Freedom

    def adjusted(self, steps: int, **changes: Any) -> Self:
        freedom = replace(self.freedom, **changes)
        return replace(self, bundle=adjust(self.bundle, freedom, steps), freedom=freedom)

    def leapt(self, steps: int, **changes: Any) -> Self:
        freedom = replace(self.freedom, **changes)
        return replace(self, bundle=leap(self.bundle, freedom, steps), freedom=freedom)

    def settled(self) -> Self:
        """Adjusted at the noise that the tracks turn out to have, and expecting flight as lively as it turns out."""
        fit, time_s = self, self.freedom.time_s
        assert time_s is not None
        for _ in range(2):
            bundle = fit.bundle.fitted()
            depth = bundle.scene_depth()
            bundle.points[:, USUAL] = 1 / depth[bundle.anchors]
            swing, throttle = measure_swing(bundle.cameras, time_s), measure_throttle(bundle.cameras, time_s, depth)
            fit = replace(fit, bundle=replace(bundle, noise=bundle.measured_noise()))
            fit = fit.adjusted(8, scene_depth=depth, swing=swing, throttle=throttle)
        return fit

    def in_place(self, zooms: bool = False) -> Self | None:
        """With the camera held in one place; None as soon as that is plainly far worse."""
        cameras = self.bundle.cameras.copy()
        cameras[:, CENTRE] = 0
        still = replace(self, bundle=replace(self.bundle, cameras=cameras))
        for noise in (5.0, 1.0):
            still = replace(still, bundle=replace(still.bundle, noise=noise)).adjusted(2, moves=False, zooms=zooms)
        if still.bundle.measured_noise() > 3 * self.bundle.noise + 0.5:
            return None
        return replace(still, bundle=replace(still.bundle, noise=self.bundle.noise)).adjusted(8)

    def gain_over(self, other: "Fit") -> float:
        """The share of the other's cost that this one saves, at the same noise."""
        noise = min(self.bundle.noise, other.bundle.noise)
        throttle = max(self.freedom.throttle, other.freedom.throttle)
        mine, theirs = (
            replace(fit.freedom, throttle=throttle).cost(replace(fit.bundle, noise=noise).fitted(0))
            for fit in (self, other)
        )
        return 1 - mine / theirs

    def keyframe_costs(self, noise: float) -> Array:
        """The tracks' cost at this noise, each spread over its keyframes."""
        tracks = self.bundle.tracks
        share = replace(self.bundle, noise=noise).fitted(0).robust_costs / np.maximum(tracks.count, 1)
        starts, ends = (np.bincount(frame, share, tracks.frames + 1) for frame in (tracks.first, tracks.end))
        return np.cumsum(starts - ends)[:-1]

    def expected_gain(self, **changes: Any) -> float:
        """The share of the cost that one step with more freedom should save. It is cheap to find out."""
        freedom = replace(self.freedom, **changes)
        system, (free, stiffness, offset) = linearise(self.bundle, freedom), freedom.optics_prior(self.bundle)
        try:
            step, lens_step, _ = system.solve(1e-7, free, stiffness, stiffness * offset)
        except np.linalg.LinAlgError:
            return 0.0
        saved = -step @ system.border[:, -1] - lens_step @ (system.corner[-1, free] + stiffness * offset)
        return saved / self.bundle.cost

    def focal_slack(self) -> float:
        """The change of log focal length that would double the cost, with everything else following it."""
        if LOG_FOCAL not in self.freedom.optics:
            return 0.0
        # The principal point and the rest may be off even where freeing them gained nothing.
        freedom = replace(self.freedom, optics=PLAIN_LENS | OFF_CENTRE | self.freedom.optics)
        free, stiffness, _ = freedom.optics_prior(self.bundle)
        try:
            information = linearise(self.bundle, freedom).solve(1e-10, free, stiffness, 0 * stiffness)[2]
            variance = np.linalg.inv(information + np.diag(stiffness * (free != LOG_FOCAL)))[0, 0]
        except np.linalg.LinAlgError:
            return np.inf
        return float(np.sqrt(variance * self.bundle.cost)) if variance > 0 else np.inf
