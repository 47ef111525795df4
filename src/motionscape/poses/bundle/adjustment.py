"""Bundle adjustment by Levenberg-Marquardt with variable projection: points are re-triangulated after each step."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.bundle import reprojection
from motionscape.poses.bundle.lens_model import CX, CY, READOUT, STRETCH, LensModel
from motionscape.poses.bundle.priors import AccelerationPrior, CropPrior, Prior, SpeedPrior, ZoomPrior
from motionscape.poses.bundle.schur import BandedSystem
from motionscape.poses.bundle.state import (
    BEARING,
    CENTRE,
    INVERSE,
    POINT_WIDTH,
    PRIOR_INVERSE,
    PRIOR_WEIGHT,
    SHIFT,
    ZOOM,
    rotations,
    stepped,
)
from motionscape.poses.tracking.tracks import RS_SHIFT, SQRT_INFO, XY, Tracks

# Errors of tracking are far from independent, so priors are weighed as if there were only this many samples.
INDEPENDENT_SAMPLES = 200
DEPTH_PRIOR_WEIGHT, NEGLIGIBLE_WEIGHT = 0.25, 1e-4  # in noise variances; the second only keeps the equations regular
MEASURED_PARALLAX_PX = 10.0
FLAT_RELIEF = 0.25  # in a flat scene, most inverse depths are within this share of the usual one
COST_JITTER = 0.02  # share of the cost
HALF_WEIGHT_CHI2, OUTLIER_CHI2 = 0.5, 150.0  # reduced chi-squares at which a track has half its weight, and none


@dataclass(frozen=True)
class Bundle:
    """Cameras, one for each frame of `tracks`, and a point for each track."""

    tracks: Tracks
    cameras: Array
    points: Array
    anchors: Array  # the camera in which each point is described
    lens_model: LensModel
    noise: float  # the typical whitened residual, in pixels
    costs: Array = field(default_factory=lambda: np.zeros(0))  # of each track, once `triangulated`

    @classmethod
    def from_first_rays(
        cls, tracks: Tracks, cameras: Array, lens_model: LensModel, noise: float, prior_inverse: Array | float
    ) -> Self:
        """With each point on the ray of its first sample, at the usual distance."""
        bundle = cls(
            tracks, cameras, np.full((len(tracks), POINT_WIDTH), DEPTH_PRIOR_WEIGHT), tracks.first, lens_model, noise
        )
        bundle.points[:, BEARING] = bundle.rays(tracks.first, tracks.start)
        bundle.points[:, INVERSE] = bundle.points[:, PRIOR_INVERSE] = prior_inverse
        return bundle

    def take(self, which: Array | slice) -> Self:
        return replace(self, tracks=self.tracks.take(which), points=self.points[which], anchors=self.anchors[which])

    def rays(self, frames: Array | int, rows: Array) -> Array:
        """The directions of some samples, in their cameras."""
        samples, cameras, centre = self.tracks.samples[rows], self.cameras[frames], self.lens_model.values[[CX, CY]]
        pixels = samples[:, XY] - self.lens_model.values[READOUT] * samples[:, RS_SHIFT]
        return self.lens_model.rays((pixels - centre - cameras[..., SHIFT]) / cameras[..., ZOOM, None] + centre)

    def triangulated(self, steps: int = 3) -> Self:
        """With the points re-triangulated."""
        triangulated = replace(self, points=self.points.copy(), costs=np.empty(len(self.points)))
        reprojection.fit_points(*triangulated.arguments(), self.noise, steps, triangulated.costs)
        return triangulated

    def errors(self) -> tuple[Array, Array, Array]:
        """For each sample of `tracks.flat`: its reprojection error (x, y), that whitened, and its inverse depth."""
        out = np.empty((self.tracks.count.sum(), 3))
        reprojection.errors(*self.arguments(), out)
        xx, xy, yy = self.tracks.samples[self.tracks.flat()[2], SQRT_INFO].T
        return (
            out[:, :2],
            np.stack([xx * out[:, 0] + xy * out[:, 1], xy * out[:, 0] + yy * out[:, 1]], axis=1),
            out[:, 2],
        )

    @property
    def reduced_chi2(self) -> Array:
        """Each track's mean cost per sample, in units of the noise."""
        return self.costs / (np.maximum(self.tracks.count - 1.5, 0.5) * self.noise**2)

    @property
    def track_weights(self) -> Array:
        """Cauchy weights for whole tracks, since one that keeps missing is on something that moves."""
        return (self.reduced_chi2 < OUTLIER_CHI2) / (1 + self.reduced_chi2 / HALF_WEIGHT_CHI2)

    @property
    def robust_costs(self) -> Array:
        samples = np.maximum(self.tracks.count - 1.5, 0.5)
        return (
            HALF_WEIGHT_CHI2
            * self.noise**2
            * samples
            * np.log1p(np.minimum(self.reduced_chi2, OUTLIER_CHI2) / HALF_WEIGHT_CHI2)
        )

    @property
    def cost(self) -> float:
        return float(self.robust_costs.sum())

    def measured_noise(self) -> float:
        reduced_chi2 = np.repeat(self.reduced_chi2, np.maximum(self.tracks.count - 2, 0))
        return max(float(np.sqrt(np.median(reduced_chi2))) * self.noise, 0.02) if len(reduced_chi2) else self.noise

    def scene_depth(self) -> Array:
        """Roughly, for each camera: that of the points which it and its neighbours anchor."""
        near = (self.points[:, INVERSE] > 0) & (self.tracks.count > 2)
        frames, window = len(self.cameras), np.hanning(31)
        totals = (np.bincount(self.anchors[near], w, frames) for w in (np.log(self.points[near, INVERSE]), None))
        logs, counts = (np.convolve(sums + 1e-3 * sums.mean(), window)[15:-15] for sums in totals)
        return np.exp(-logs / np.maximum(counts, 1e-9))

    def with_depth_prior(self, scene_depth: Array) -> Self:
        """With a pull towards each camera's scene depth, but only on the points that have too little parallax.

        Thousands of near points would all pull one way, and make the scale drift wherever the ground comes close.
        A flat scene keeps the pull on every point, since nothing else tells its tilt from a turn of the camera.
        """
        points, first, last = self.points.copy(), self.cameras[self.anchors], self.cameras[self.tracks.end - 1]
        points[:, PRIOR_INVERSE] = 1 / scene_depth[self.anchors]
        towards = np.einsum("nij,nj->ni", rotations(first), points[:, BEARING])
        baseline = np.linalg.norm(np.cross(towards, last[:, CENTRE] - first[:, CENTRE]), axis=1)
        parallax_px = baseline * points[:, [INVERSE, PRIOR_INVERSE]].max(axis=1) * self.lens_model.focal
        measured = parallax_px > MEASURED_PARALLAX_PX
        relief = np.abs(points[measured, INVERSE] / points[measured, PRIOR_INVERSE] - 1)
        measured &= (relief > FLAT_RELIEF).sum() > len(relief) / 2
        points[:, PRIOR_WEIGHT] = np.where(measured, NEGLIGIBLE_WEIGHT, DEPTH_PRIOR_WEIGHT)
        return replace(self, points=points)

    def arguments(self) -> tuple[Array, ...]:
        spans = np.stack([self.tracks.first, self.tracks.count, self.tracks.start, self.anchors], axis=1)
        return spans, self.tracks.samples, self.cameras, self.lens_model.packed, self.points


@dataclass(frozen=True)
class BundleOptions:
    """Which parameters an adjustment may change, and their priors."""

    fixed: int = 1  # leading cameras that stay
    lens_model: dict[int, float] = field(default_factory=dict)  # the free values, and the sigma of each one's prior
    expected: LensModel | None = None  # the mean of those priors
    zooms: bool = False
    shifts: bool = False
    moves: bool = True  # false keeps every centre where it is
    points: bool = True
    time_s: Array | None = None  # of the last cameras, which are then expected to fly and zoom steadily
    scene_depth: Array | float = 1.0  # at those times
    turn_rate: Array | float = 0.0  # see `AccelerationPrior`
    speed_sigma: float = 1.0  # see `SpeedPrior`

    def priors(self) -> list[Prior]:
        priors: list[Prior] = [CropPrior()] if self.shifts else []
        if self.time_s is not None and self.moves:
            priors.append(AccelerationPrior(self.time_s, self.scene_depth, self.turn_rate))
            if self.points:  # held points fix the scale themselves
                priors.append(SpeedPrior(self.time_s, self.scene_depth, self.speed_sigma))
        if self.time_s is not None and self.zooms:
            priors.append(ZoomPrior(self.time_s))
        return priors

    @property
    def block(self) -> int:
        return 9 if self.shifts else 7 if self.zooms else 6

    @property
    def held(self) -> list[int]:
        """The parts of a camera's step that must be zero."""
        return [3, 4, 5] * (not self.moves) + [6] * (self.shifts and not self.zooms)

    def lens_prior(self, bundle: Bundle) -> tuple[Array, Array, Array]:
        """The free parameters, the precision of the prior on each, and their offsets from its mean."""
        free = np.array(list(self.lens_model), int)
        weight = bundle.noise**2 * max(bundle.tracks.count.sum() / INDEPENDENT_SAMPLES, 1)
        offset = (bundle.lens_model.values - (self.expected or bundle.lens_model).values)[free]
        return free, weight / np.square(list(self.lens_model.values())), offset

    def cost(self, bundle: Bundle) -> float:
        _, precision, offset = self.lens_prior(bundle)
        prior_cost = sum(prior.terms(bundle.cameras).cost for prior in self.priors())
        return bundle.cost + precision @ offset**2 + prior_cost * bundle.noise**2


def linearise(bundle: Bundle, options: BundleOptions) -> BandedSystem:
    cameras, block = len(bundle.cameras) - options.fixed, options.block
    reach = max(min(int(bundle.tracks.count.max(initial=0)), cameras) if options.points else 0, 4)
    # Most adjustments free no stretch, or no lens at all, and needn't pay for those columns.
    shared = 0 if not options.lens_model else STRETCH[-1] + 1 if max(options.lens_model) in STRETCH else STRETCH[0]
    system = BandedSystem.zeros(cameras * block, reach * block, shared)
    layout = options.fixed, block, not options.points
    reprojection.schur_reduce(*bundle.arguments(), bundle.noise, bundle.track_weights, *layout, *vars(system).values())
    for prior in options.priors():
        terms = prior.terms(bundle.cameras)
        rows, values, span, _ = terms.jacobians.shape
        camera = terms.first[:, None] + np.arange(span) - options.fixed
        unknowns = (camera[:, :, None] * block + terms.axes).reshape(rows, span * len(terms.axes))
        jacobians = terms.jacobians.reshape(rows, values, unknowns.shape[1])
        system.add_squares(unknowns, jacobians, terms.values, terms.weights * bundle.noise**2)
    system.band.reshape(cameras, block, -1)[:, options.held, 0] += 1e30
    return system


def adjust(bundle: Bundle, options: BundleOptions, steps: int, tolerance: float = 1e-3) -> Bundle:
    """Stops early once a step lowers the cost by less than `tolerance` of it."""
    point_steps = 3 if options.points else 0
    bundle, damping = bundle.triangulated(point_steps), 1e-6
    cost = options.cost(bundle)
    for _ in range(steps):
        system = linearise(bundle, options)
        while not (trial := _try_step(bundle, options, system, damping)) or not (
            (new_cost := options.cost(trial := trial.triangulated(point_steps))) <= cost * (1 + 1e-6)
        ):
            if (damping := max(damping * 30, 1e-5)) > 10:
                return bundle
        converged = cost - new_cost < tolerance * cost
        bundle, cost, damping = trial, new_cost, max(damping / 10, 1e-9)
        if converged:
            break
    return bundle


def gauss_newton(bundle: Bundle, options: BundleOptions, steps: int, tolerance: float = 2e-4) -> Bundle:
    """Undamped steps, uphill or not. They cross a curved valley, such as scale drift's, where `adjust` crawls.

    The cost hardly falls along such a valley, and jumps whenever a track becomes an outlier. So the result is the last
    step that is about as good as any, not the best one.
    """
    result = bundle = bundle.triangulated()
    least = cost = options.cost(bundle)
    for _ in range(steps):
        if not (trial := _try_step(bundle, options, linearise(bundle, options), 1e-9)):
            break
        bundle, before = trial.triangulated(), cost
        if (cost := options.cost(bundle)) < (1 + COST_JITTER) * least:
            result, least = bundle, min(cost, least)
        if abs(cost - before) < tolerance * cost:
            break
    return result


def _try_step(bundle: Bundle, options: BundleOptions, system: BandedSystem, damping: float) -> Bundle | None:
    free, precision, offset = options.lens_prior(bundle)
    try:
        step, lens_step, _ = system.solve(damping, free, precision * (1 + 1e3 * damping), precision * offset)
    except np.linalg.LinAlgError:
        return None
    if not np.isfinite(step).all():
        return None
    cameras = bundle.cameras.copy()
    step = step.reshape(-1, options.block)
    step[:, options.held] = 0
    if options.points and options.fixed <= 1 and (bundle.points[:, PRIOR_WEIGHT] < DEPTH_PRIOR_WEIGHT).any():
        # The depth prior no longer fixes the scale gauge, so the step must not change the size of the whole.
        centres = cameras[options.fixed :, CENTRE] - cameras[0, CENTRE]
        step[:, 3:6] -= centres * (step[:, 3:6] * centres).sum() / (np.square(centres).sum() + 1e-300)
    cameras[options.fixed :] = stepped(cameras[options.fixed :], step)
    return replace(
        bundle,
        cameras=cameras,
        lens_model=bundle.lens_model.with_values(free, bundle.lens_model.values[free] + lens_step),
    )
