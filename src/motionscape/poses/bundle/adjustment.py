"""Bundle adjustment by Levenberg-Marquardt. Only cameras and lens take steps; points are then fitted anew."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.bundle import reprojection
from motionscape.poses.bundle.lens_model import CX, CY, READOUT, Optics
from motionscape.poses.bundle.priors import CentredCrop, Prior, SteadyFlight, SteadySpeed, SteadyZoom
from motionscape.poses.bundle.schur import BandedSystem
from motionscape.poses.bundle.state import DIRECTION, INVERSE, SHIFT, USUAL, ZOOM, stepped
from motionscape.poses.tracking.tracks import SWEEP, WHITEN, XY, Tracks

# Errors of tracking are far from independent, so priors are weighed as if there were only this many samples.
INDEPENDENT_SAMPLES = 200
SUSPECT, HOPELESS = 0.5, 150.0  # the misfits at which a track has half its say, and none


@dataclass(frozen=True)
class Bundle:
    """Cameras, one for each frame of `tracks`, and a point for each track."""

    tracks: Tracks
    cameras: Array
    points: Array
    anchors: Array  # the camera in which each point is described
    optics: Optics
    noise: float  # the typical weighed error of a sample, in pixels
    costs: Array = field(default_factory=lambda: np.zeros(0))  # of each track, once `fitted`

    @classmethod
    def sighted(
        cls, tracks: Tracks, cameras: Array, optics: Optics, noise: float, usual_inverse: Array | float
    ) -> Self:
        """With each point on the ray of its first sample, at the usual distance."""
        bundle = cls(tracks, cameras, np.empty((len(tracks), 5)), tracks.first, optics, noise)
        bundle.points[:, DIRECTION] = bundle.rays(tracks.first, tracks.start)
        bundle.points[:, INVERSE] = bundle.points[:, USUAL] = usual_inverse
        return bundle

    def take(self, which: Array | slice) -> Self:
        return replace(self, tracks=self.tracks.take(which), points=self.points[which], anchors=self.anchors[which])

    def rays(self, frames: Array | int, rows: Array) -> Array:
        """The directions of some samples, in their cameras."""
        samples, cameras, centre = self.tracks.samples[rows], self.cameras[frames], self.optics.values[[CX, CY]]
        pixels = samples[:, XY] - self.optics.values[READOUT] * samples[:, SWEEP]
        return self.optics.rays((pixels - centre - cameras[..., SHIFT]) / cameras[..., ZOOM, None] + centre)

    def fitted(self, steps: int = 3) -> Self:
        """With the points moved to where these cameras see them best."""
        fitted = replace(self, points=self.points.copy(), costs=np.empty(len(self.points)))
        reprojection.fit_points(*fitted.arguments(), self.noise, steps, fitted.costs)
        return fitted

    def errors(self) -> tuple[Array, Array, Array]:
        """For each sample, as in `tracks.flat`: its error (x, y), that error weighed, and its inverse depth."""
        out = np.empty((self.tracks.count.sum(), 3))
        reprojection.errors(*self.arguments(), out)
        xx, xy, yy = self.tracks.samples[self.tracks.flat()[2], WHITEN].T
        return (
            out[:, :2],
            np.stack([xx * out[:, 0] + xy * out[:, 1], xy * out[:, 0] + yy * out[:, 1]], axis=1),
            out[:, 2],
        )

    @property
    def misfit(self) -> Array:
        """Each track's mean cost per sample, in units of the noise."""
        return self.costs / (np.maximum(self.tracks.count - 1.5, 0.5) * self.noise**2)

    @property
    def trust(self) -> Array:
        """A track that keeps missing is on something that moves, so all its samples count for less."""
        return (self.misfit < HOPELESS) / (1 + self.misfit / SUSPECT)

    @property
    def robust_costs(self) -> Array:
        samples = np.maximum(self.tracks.count - 1.5, 0.5)
        return SUSPECT * self.noise**2 * samples * np.log1p(np.minimum(self.misfit, HOPELESS) / SUSPECT)

    @property
    def cost(self) -> float:
        return float(self.robust_costs.sum())

    def measured_noise(self) -> float:
        misfit = np.repeat(self.misfit, np.maximum(self.tracks.count - 2, 0))
        return max(float(np.sqrt(np.median(misfit))) * self.noise, 0.02) if len(misfit) else self.noise

    def scene_depth(self) -> Array:
        """Roughly, for each camera: that of the points which it and its neighbours anchor."""
        near = (self.points[:, INVERSE] > 0) & (self.tracks.count > 2)
        frames, window = len(self.cameras), np.hanning(31)
        totals = (np.bincount(self.anchors[near], w, frames) for w in (np.log(self.points[near, INVERSE]), None))
        logs, counts = (np.convolve(sums + 1e-3 * sums.mean(), window)[15:-15] for sums in totals)
        return np.exp(-logs / np.maximum(counts, 1e-9))

    def arguments(self) -> tuple[Array, ...]:
        spans = np.stack([self.tracks.first, self.tracks.count, self.tracks.start, self.anchors], axis=1)
        return spans, self.tracks.samples, self.cameras, self.optics.packed, self.points


@dataclass(frozen=True)
class Freedom:
    """What an adjustment may change."""

    fixed: int = 1  # leading cameras that stay
    optics: dict[int, float] = field(default_factory=dict)  # which values, and the spread of the prior on each
    expected: Optics | None = None  # the middle of those priors
    zooms: bool = False
    shifts: bool = False
    moves: bool = True  # false keeps every centre where it is
    points: bool = True
    time_s: Array | None = None  # of the last cameras, which are then expected to fly and zoom steadily
    scene_depth: Array | float = 1.0  # at those times
    swing: Array | float = 0.0  # see `SteadyFlight`
    throttle: float = 1.0  # see `SteadySpeed`

    def priors(self) -> list[Prior]:
        priors: list[Prior] = [CentredCrop()] if self.shifts else []
        if self.time_s is not None and self.moves:
            priors.append(SteadyFlight(self.time_s, self.scene_depth, self.swing))
            if self.points:  # held points fix the scale themselves
                priors.append(SteadySpeed(self.time_s, self.scene_depth, self.throttle))
        if self.time_s is not None and self.zooms:
            priors.append(SteadyZoom(self.time_s))
        return priors

    @property
    def block(self) -> int:
        return 9 if self.shifts else 7 if self.zooms else 6

    @property
    def held(self) -> list[int]:
        """The parts of a camera's step that must be zero."""
        return [3, 4, 5] * (not self.moves) + [6] * (self.shifts and not self.zooms)

    def optics_prior(self, bundle: Bundle) -> tuple[Array, Array, Array]:
        """The free values, the stiffness of the prior on each, and how far each is from it."""
        free = np.array(list(self.optics), int)
        weight = bundle.noise**2 * max(bundle.tracks.count.sum() / INDEPENDENT_SAMPLES, 1)
        offset = (bundle.optics.values - (self.expected or bundle.optics).values)[free]
        return free, weight / np.square(list(self.optics.values())), offset

    def cost(self, bundle: Bundle) -> float:
        _, stiffness, offset = self.optics_prior(bundle)
        rough = sum(prior.terms(bundle.cameras).cost for prior in self.priors())
        return bundle.cost + stiffness @ offset**2 + rough * bundle.noise**2


def linearise(bundle: Bundle, freedom: Freedom) -> BandedSystem:
    cameras, block = len(bundle.cameras) - freedom.fixed, freedom.block
    reach = max(min(int(bundle.tracks.count.max(initial=0)), cameras) if freedom.points else 0, 4)
    system = BandedSystem.zeros(cameras * block, reach * block, reprojection.OPTICS)
    options = freedom.fixed, block, bool(freedom.optics), not freedom.points
    reprojection.reduce(*bundle.arguments(), bundle.noise, bundle.trust, *options, *vars(system).values())
    for prior in freedom.priors():
        terms = prior.terms(bundle.cameras)
        rows, values, span, _ = terms.slopes.shape
        camera = terms.first[:, None] + np.arange(span) - freedom.fixed
        unknowns = (camera[:, :, None] * block + terms.axes).reshape(rows, span * len(terms.axes))
        slopes = terms.slopes.reshape(rows, values, unknowns.shape[1])
        system.add_squares(unknowns, slopes, terms.values, terms.weights * bundle.noise**2)
    system.band.reshape(cameras, block, -1)[:, freedom.held, 0] += 1e30
    return system


def adjust(bundle: Bundle, freedom: Freedom, steps: int, tolerance: float = 1e-3) -> Bundle:
    """Stops early once a step lowers the cost by less than `tolerance` of it."""
    point_steps = 3 if freedom.points else 0
    bundle, damping = bundle.fitted(point_steps), 1e-6
    cost = freedom.cost(bundle)
    for _ in range(steps):
        system = linearise(bundle, freedom)
        while not (trial := _try_step(bundle, freedom, system, damping)) or not (
            (new_cost := freedom.cost(trial := trial.fitted(point_steps))) <= cost * (1 + 1e-6)
        ):
            if (damping := max(damping * 30, 1e-5)) > 10:
                return bundle
        settled = cost - new_cost < tolerance * cost
        bundle, cost, damping = trial, new_cost, max(damping / 10, 1e-9)
        if settled:
            break
    return bundle


def leap(bundle: Bundle, freedom: Freedom, steps: int, tolerance: float = 1e-3) -> Bundle:
    """The best of some undamped steps, uphill or not. They cross a curved valley along which `adjust` would crawl."""
    best = bundle = bundle.fitted()
    least = cost = freedom.cost(bundle)
    for _ in range(steps):
        if not (trial := _try_step(bundle, freedom, linearise(bundle, freedom), 1e-9)):
            break
        bundle, before = trial.fitted(), cost
        if (cost := freedom.cost(bundle)) < least:
            best, least = bundle, cost
        if abs(cost - before) < tolerance * cost:
            break
    return best


def _try_step(bundle: Bundle, freedom: Freedom, system: BandedSystem, damping: float) -> Bundle | None:
    free, stiffness, offset = freedom.optics_prior(bundle)
    try:
        step, optics_step, _ = system.solve(damping, free, stiffness * (1 + 1e3 * damping), stiffness * offset)
    except np.linalg.LinAlgError:
        return None
    if not np.isfinite(step).all():
        return None
    cameras = bundle.cameras.copy()
    step = step.reshape(-1, freedom.block)
    step[:, freedom.held] = 0
    cameras[freedom.fixed :] = stepped(cameras[freedom.fixed :], step)
    return replace(
        bundle, cameras=cameras, optics=bundle.optics.with_values(free, bundle.optics.values[free] + optics_step)
    )
