"""Self-calibration of a focal length that changes, as it does all the time under a stabiliser's dynamic zoom."""

from dataclasses import replace

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.bundle.fit import MAX_FOCAL_UNCERTAINTY, Fit
from motionscape.poses.bundle.lens_model import CX, CY, LensModel
from motionscape.poses.bundle.state import SHIFT, ZOOM
from motionscape.poses.solver.model_selection import solve_keyframes
from motionscape.poses.tracking.tracks import RS_SHIFT, XY, Tracks


def measure_zoom(fit: Fit) -> tuple[Fit, Array] | None:
    """Each keyframe's magnification, and the fit to the tracks without it. None unless the flight's turns fix the lens.

    The given fit was bent to do without a zoom, and may be in a local minimum. So the shot is solved anew.
    """
    time_s, tracks = fit.options.time_s, fit.bundle.tracks
    assert time_s is not None
    if not fit.options.moves:
        return None
    first = _with_zoom(fit)
    magnification = first.bundle.cameras[:, ZOOM] / first.bundle.cameras[:, ZOOM].min()
    second = solve_keyframes(unzoomed(tracks, magnification), time_s, None)
    measured = second.options.moves and second.focal_uncertainty() < MAX_FOCAL_UNCERTAINTY
    return (_with_zoom(second), magnification) if measured else None


def _with_zoom(fit: Fit) -> Fit:
    return fit.gauss_newton(8, zooms=True).refined()


def unzoomed(tracks: Tracks, magnification: Array) -> Tracks:
    """As they would be without each frame's magnification about the middle of the picture."""
    (_, frame, row), samples, middle = tracks.flat(), tracks.samples.copy(), (np.array(tracks.size) - 1) / 2
    samples[row, XY] = (tracks.samples[row, XY] - middle) / magnification[frame, None] + middle
    samples[row, RS_SHIFT] = tracks.samples[row, RS_SHIFT] / magnification[frame, None]
    return replace(tracks, samples=samples)


def rezoomed(cameras: Array, magnification: Array, lens_model: LensModel) -> Array:
    """Cameras that fitted the `unzoomed` tracks, for the real ones."""
    cameras, off_centre = cameras.copy(), lens_model.values[[CX, CY]] - (np.array(lens_model.size) - 1) / 2
    cameras[:, ZOOM] *= magnification
    cameras[:, SHIFT] = (cameras[:, SHIFT] + off_centre) * magnification[:, None] - off_centre
    return cameras
