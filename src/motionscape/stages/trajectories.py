"""Solves each segment of a video, and stores the cameras with the evidence on which the gate will judge them."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from motionscape.cameras import Lens
from motionscape.config.lens import KnownLens
from motionscape.core.arrays import Array
from motionscape.core.files import atomic, link
from motionscape.core.parallel import map_stored
from motionscape.core.progress import progress
from motionscape.core.store import Store
from motionscape.core.versions import VERSIONS
from motionscape.poses.backends.interface import Backend
from motionscape.poses.false_motion.checks import MotionChecks, checks_path
from motionscape.poses.false_motion.frame_changes import FrameChanges
from motionscape.poses.recover import build_solution
from motionscape.poses.solution import depth_path, solution_path
from motionscape.poses.tracking.insets import blanked, without_insets
from motionscape.poses.tracking.tracked_shot import TrackedShot
from motionscape.records.proxy import Crop, Proxy
from motionscape.records.segments import Segment

MASK_CELL = 4  # proxy pixels along a side of a published mask pixel


def write_trajectories(
    folder: Path,
    proxy: Proxy,
    segments: list[Segment],
    backend: Backend,
    known: KnownLens | None,
    store: Store,
    processes: int = 1,
) -> None:
    def fetch(segment: Segment) -> Path:
        key = segment, proxy.info.proxy_key, backend.name, backend.key, known, VERSIONS["trajectories"]
        write = partial(_solve_segment, proxy=proxy, segment=segment, backend=backend, known=known)
        return store.fetch("trajectories", proxy.info.content_hash, key, "", write)

    solved = map_stored(fetch, segments, processes)
    with atomic(folder) as partial_folder:
        partial_folder.mkdir()
        for file in (file for entry in solved for file in entry.iterdir()):
            link(file, partial_folder / file.name)


def _solve_segment(folder: Path, proxy: Proxy, segment: Segment, backend: Backend, known: KnownLens | None) -> None:
    span, crop = segment.span, segment.crop
    frames, changes = progress(proxy.grey(span.frames, crop), len(span), "frames tracked"), FrameChanges()
    shot = TrackedShot.of(changes.watch(blanked(frames, segment.insets)), proxy.timeline.time_s[span.rows])
    shot = replace(without_insets(shot, segment.insets), doubled=changes.doubled())
    result = backend.estimate(proxy, segment, shot, proxy_lens(known, proxy, crop) if known else None)
    solution = build_solution(shot, result.estimates, backend.name, result.gap_reason).mapped(
        proxy.to_clip_pixels(crop)
    )
    folder.mkdir()
    MotionChecks.of(shot, changes).save(checks_path(folder, span))
    mask = _over_whole_frame(solution.overlay_mask, crop, proxy.info.proxy_size)
    replace(solution, overlay_mask=mask).save(solution_path(folder, span))
    if maps := {name: value for name, value in vars(result).items() if name.startswith("depth") and value is not None}:
        np.savez_compressed(depth_path(folder, span), **maps)


def proxy_lens(known: KnownLens, proxy: Proxy, crop: Crop) -> Lens:
    """The user's lens in pixels of the cropped proxy. A field of view is that of the picture, without black bars."""
    to_clip = proxy.to_clip_pixels(crop)
    cx, cy = to_clip.pixels((np.array(crop.size) - 1) / 2)
    distortion = np.array(known.distortion or (() if known.camera_model == "pinhole" else (0.0,) * 4))
    fx = known.fx
    if fx is None:
        half = np.radians(known.fov_deg or 0) / 2
        unit = Lens(np.array([1.0, 1, 0, 0]), known.camera_model, distortion)
        fx = crop.width * to_clip.scale[0] / 2 / unit.project(np.array([np.sin(half), 0, np.cos(half)]))[0]
    intrinsics = [fx, known.fy or fx, cx if known.cx is None else known.cx, cy if known.cy is None else known.cy]
    return Lens(np.array(intrinsics), known.camera_model, distortion).mapped(to_clip.inverse())


def _over_whole_frame(mask: Array, crop: Crop, size: tuple[int, int]) -> Array:
    frame = np.zeros(size[::-1], np.uint8)
    crop.of(frame)[:] = cv2.resize(mask.astype(np.uint8) * 255, crop.size)
    small = max(size[0] // MASK_CELL, 1), max(size[1] // MASK_CELL, 1)
    return cv2.resize(frame, small, interpolation=cv2.INTER_AREA) > 127
