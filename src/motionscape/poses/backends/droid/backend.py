"""DROID-SLAM as a pose back end."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from motionscape.cameras import Lens
from motionscape.core.arrays import Image
from motionscape.core.versions import VERSIONS
from motionscape.models.compute import Compute
from motionscape.models.weights import Weights
from motionscape.poses.backends.droid.checkpoint import load_network
from motionscape.poses.backends.droid.geometry import Grid
from motionscape.poses.backends.droid.matcher import NetworkMatcher
from motionscape.poses.backends.droid.network import Network
from motionscape.poses.backends.droid.slam import Reconstruction, Slam
from motionscape.poses.backends.droid.tensor_cache import TensorCache
from motionscape.poses.backends.droid.undistortion import Undistortion
from motionscape.poses.backends.interface import BackendResult
from motionscape.poses.backends.shot_lens import first_lens, span_of, stretches_of_one_lens
from motionscape.poses.solver.solve import solve
from motionscape.poses.tracking.tracked_shot import TrackedShot
from motionscape.records.proxy import Proxy
from motionscape.records.segments import Segment
from motionscape.timeline import Span

HOST_CACHE_BYTES = 2**30  # the feature maps of about 100 keyframes and their edges, in half precision


@dataclass
class DroidBackend:
    weights: Weights
    compute: Compute
    pixels: int
    save_depth: bool
    scratch_folder: Path
    name = "droid"

    @property
    def key(self) -> object:
        return VERSIONS["droid"], self.weights.revision, self.compute.description, self.pixels, self.save_depth

    @cached_property
    def network(self) -> Network:
        return load_network(self.weights.path, self.compute)

    @property
    def cache_bytes(self) -> int:
        device = self.compute.device
        return torch.cuda.get_device_properties(device).total_memory // 8 if device.type == "cuda" else HOST_CACHE_BYTES

    def estimate(self, proxy: Proxy, segment: Segment, shot: TrackedShot, lens: Lens | None) -> BackendResult:
        estimates, maps = [], []
        for stretch in stretches_of_one_lens(solve(shot, lens), len(segment.span)):
            if stretch.fault:
                estimates.append(stretch)
                continue
            view = Undistortion.of(segment.crop.size, first_lens(stretch), stretch.intrinsics, self.pixels)
            result = self._reconstruct(proxy, segment, shot, span_of(stretch), view)
            estimates.append(replace(stretch, cam_to_world=result.cam_to_world))
            for n, frame in enumerate(result.keyframes if self.save_depth else ()):
                depth = 1 / view.onto_frame(frame, result.inverse_depth[n], np.nan)
                maps.append((stretch.first + frame, depth, view.onto_frame(frame, result.confidence[n], 0)))
        if not maps:
            return BackendResult(estimates)
        frames, depth, confidence = map(np.array, zip(*maps, strict=True))
        return BackendResult(estimates, depth_frames=frames, depth=depth, depth_confidence=confidence)

    def _reconstruct(
        self, proxy: Proxy, segment: Segment, shot: TrackedShot, span: Span, view: Undistortion
    ) -> Reconstruction:
        def pictures(frames: Sequence[int]) -> Iterator[Image]:
            first = segment.span.start_frame + span.start_frame
            return map(view.picture, frames, proxy.rgb([first + frame for frame in frames], segment.crop))

        grid = Grid.of(view.size, view.pinhole.intrinsics, self.compute.device)
        overlays = None if shot.overlay_mask is None else torch.from_numpy(view.onto_grid(shot.overlay_mask))
        with tempfile.TemporaryFile(dir=self.scratch_folder) as scratch:
            matcher = NetworkMatcher(self.network, TensorCache(scratch, self.cache_bytes))
            return Slam(matcher, grid, pictures, overlays).run(shot.time_s[span.rows])
