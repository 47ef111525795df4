"""What a pose back end is given, and what it gives back."""

from dataclasses import dataclass
from typing import Protocol

from motionscape.cameras import Lens
from motionscape.core.arrays import Array
from motionscape.core.versions import VERSIONS
from motionscape.poses.gate.decision import TOO_FEW_TRACKS
from motionscape.poses.solution import Estimate
from motionscape.poses.solver.solve import solve
from motionscape.poses.tracking.tracked_shot import TrackedShot
from motionscape.records.proxy import Proxy
from motionscape.records.segments import Segment


@dataclass(frozen=True)
class BackendResult:
    estimates: list[Estimate]  # in order, and not overlapping
    gap_reason: str = TOO_FEW_TRACKS  # for the frames that they leave out
    depth_frames: Array | None = None  # K frames, counted from the segment's start
    depth: Array | None = None  # K,h,w over the cropped picture, at the scale of the estimates
    depth_confidence: Array | None = None  # K,h,w, from 0 to 1


class Backend(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def key(self) -> object:
        """All that decides its answers besides the video and the lens: code, settings, weights, files."""

    def estimate(self, proxy: Proxy, segment: Segment, shot: TrackedShot, lens: Lens | None) -> BackendResult:
        """`lens` is the user's, in pixels of the cropped proxy."""


class TracksBackend:
    name = "tracks"
    key = VERSIONS["tracks"]

    def estimate(self, proxy: Proxy, segment: Segment, shot: TrackedShot, lens: Lens | None) -> BackendResult:
        return BackendResult(solve(shot, lens))
