"""An adjusted bundle with its camera model, and comparisons between models."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import Bundle, BundleOptions, adjust, gauss_newton, linearise
from motionscape.poses.bundle.lens_model import ALPHA, CX, CY, LOG_ASPECT, LOG_FOCAL, QUARTIC, READOUT, STRETCH
from motionscape.poses.bundle.priors import speed_change_sigma, view_turn_rates
from motionscape.poses.bundle.state import CENTRE

# The standard deviation of the prior on each intrinsic parameter.
ROLLING_SHUTTER = {READOUT: 0.4}
FOCAL_AND_DISTORTION = {LOG_FOCAL: 0.28, ALPHA: 0.25}
OFF_CENTRE = {CX: 10.0, CY: 10.0, QUARTIC: 0.05}
ASPECT_RATIO = {LOG_ASPECT: 0.05}
WIDE_MODE = dict.fromkeys(STRETCH, 0.5) | {LOG_ASPECT: 0.15}
MAX_FOCAL_UNCERTAINTY = 0.3  # under this, the error of the focal length has been a few percent at most


@dataclass(frozen=True)
class Fit:
    bundle: Bundle
    options: BundleOptions

    def adjusted(self, steps: int, **changes: Any) -> Self:
        options = replace(self.options, **changes)
        return replace(self, bundle=adjust(self.bundle, options, steps), options=options)

    def gauss_newton(self, steps: int, **changes: Any) -> Self:
        options = replace(self.options, **changes)
        return replace(self, bundle=gauss_newton(self.bundle, options, steps), options=options)

    def refined(self) -> Self:
        """Alternates adjustment with re-estimating the noise level and the motion priors' scales."""
        fit, time_s = self, self.options.time_s
        assert time_s is not None
        for _ in range(2):
            bundle = fit.bundle.triangulated()
            depth = bundle.scene_depth()
            bundle = bundle.with_depth_prior(depth)
            turn_rate, speed_sigma = (
                view_turn_rates(bundle.cameras, time_s),
                speed_change_sigma(bundle.cameras, time_s, depth),
            )
            fit = replace(fit, bundle=replace(bundle, noise=bundle.measured_noise()))
            fit = fit.adjusted(8, scene_depth=depth, turn_rate=turn_rate, speed_sigma=speed_sigma)
        return fit

    def rotation_only(self, zooms: bool = False) -> Self | None:
        """The rotation-only model; None as soon as that is plainly far worse."""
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
        speed_sigma = max(self.options.speed_sigma, other.options.speed_sigma)
        mine, theirs = (
            replace(fit.options, speed_sigma=speed_sigma).cost(replace(fit.bundle, noise=noise).triangulated(0))
            for fit in (self, other)
        )
        return 1 - mine / theirs

    def keyframe_costs(self, noise: float) -> Array:
        """The tracks' cost at this noise, each spread over its keyframes."""
        tracks = self.bundle.tracks
        share = replace(self.bundle, noise=noise).triangulated(0).robust_costs / np.maximum(tracks.count, 1)
        starts, ends = (np.bincount(frame, share, tracks.frames + 1) for frame in (tracks.first, tracks.end))
        return np.cumsum(starts - ends)[:-1]

    def expected_gain(self, **changes: Any) -> float:
        """The share of the cost that one Gauss-Newton step with more free parameters should save: a score test."""
        options = replace(self.options, **changes)
        system, (free, precision, offset) = linearise(self.bundle, options), options.lens_prior(self.bundle)
        try:
            step, lens_step, _ = system.solve(1e-7, free, precision, precision * offset)
        except np.linalg.LinAlgError:
            return 0.0
        saved = -step @ system.border[:, -1] - lens_step @ (system.corner[-1, free] + precision * offset)
        return saved / self.bundle.cost

    def focal_uncertainty(self) -> float:
        """The change of log focal length that would double the cost, with all else marginalised."""
        if LOG_FOCAL not in self.options.lens_model:
            return 0.0
        # The principal point and the rest may be off even where freeing them gained nothing.
        options = replace(self.options, lens_model=FOCAL_AND_DISTORTION | OFF_CENTRE | self.options.lens_model)
        free, precision, _ = options.lens_prior(self.bundle)
        try:
            information = linearise(self.bundle, options).solve(1e-10, free, precision, 0 * precision)[2]
            variance = np.linalg.inv(information + np.diag(precision * (free != LOG_FOCAL)))[0, 0]
        except np.linalg.LinAlgError:
            return np.inf
        return float(np.sqrt(variance * self.bundle.cost)) if variance > 0 else np.inf
