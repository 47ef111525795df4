"""One published clip: its row, its video and its cameras."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from motionscape.api.clip_reader import ClipReader
from motionscape.cameras import Trajectory
from motionscape.core.arrays import Array, Image
from motionscape.core.errors import RunError


@dataclass(eq=False)
class Clip:
    root: Path  # the `dataset` folder
    row: dict[str, Any] = field(repr=False)
    custom_columns: tuple[str, ...] = field(default=(), repr=False)  # those that the user's own rules added

    def __getitem__(self, column: str) -> Any:
        return self.row[column]

    @property
    def video(self) -> Path:
        if self["file_name"] is None:
            raise RunError(
                f"The dataset in {self.root} has no video of this clip: it was made with `clips.videos: false`, "
                "or it is a release, whose clips `motionscape rebuild` cuts."
            )
        return self.root / self["file_name"]

    @cached_property
    def cameras(self) -> Trajectory | None:
        """A camera for each frame, in the pixels of the whole frame. None if poses were off."""
        return Trajectory.load(self.root / self["cameras"]) if self["cameras"] else None

    @cached_property
    def cloud(self) -> tuple[Array, Array]:
        """Points of the scene (P,3) in the cameras' world, and their RGB colours (P,3)."""
        if not self["cameras"]:
            return np.zeros((0, 3), np.float32), np.zeros((0, 3), np.uint8)
        with np.load(self.root / self["cameras"]) as file:
            return file["points"], file["point_colours"]

    @property
    def true_time_s(self) -> Array:
        """When each frame was shown in the source, from the clip's first."""
        return np.array(self["frame_times_s"] or np.arange(self["frames"]) / self["fps"])

    def open(self) -> ClipReader:
        return ClipReader(self.video, self["fps"])

    def frames(self, numbers: Iterable[int] | None = None) -> Iterator[Image]:
        """Whole RGB frames, black bars included; all of them by default."""
        for frame in self.open().frames(range(self["frames"]) if numbers is None else list(numbers)):
            yield np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)
