"""The lens of a shot, for back ends that bring only poses."""

from dataclasses import replace

import numpy as np

from motionscape.cameras import Lens
from motionscape.poses.solution import Estimate
from motionscape.timeline import Span


def stretches_of_one_lens(tracked: list[Estimate], frames: int) -> list[Estimate]:
    """The faulty estimates of the `tracks` back end, such as zooms; and between them the longest one, which knows
    the lens best, with its ends held. Where it has none, the gate could confirm no frame either."""
    stretches = [estimate for estimate in tracked if estimate.fault]
    for span in Span(0, frames).without(map(span_of, stretches)):
        if inside := [estimate for estimate in tracked if span_of(estimate).overlap(span)]:
            best = max(inside, key=lambda estimate: len(estimate.cam_to_world))
            rows = np.clip(np.array(span.frames) - best.first, 0, len(best.cam_to_world) - 1)
            poses, intrinsics = best.cam_to_world[rows], best.intrinsics[rows]
            stretches.append(replace(best, first=span.start_frame, cam_to_world=poses, intrinsics=intrinsics))
    return sorted(stretches, key=lambda estimate: estimate.first)


def span_of(estimate: Estimate) -> Span:
    return Span(estimate.first, estimate.first + len(estimate.cam_to_world))


def first_lens(estimate: Estimate) -> Lens:
    return Lens(estimate.intrinsics[0], estimate.camera_model, estimate.distortion)
