"""Training windows: parts of a clip at a chosen size, rate and length, each with cameras and words of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from motionscape import motion
from motionscape.api.clip_reader import ClipReader
from motionscape.api.published_clip import Clip
from motionscape.cameras import Trajectory, invert, transform
from motionscape.config.export import WindowSettings
from motionscape.core.arrays import Array, Image
from motionscape.flow_pairs import flow_mean
from motionscape.motion import motion_columns, motion_sentence
from motionscape.records import caption_windows
from motionscape.records.caption_windows import USER, sub_range_columns
from motionscape.records.proxy import Crop
from motionscape.timeline import Span, nearest
from motionscape.windows.framing import Framing

SAME_RATE = 0.01  # 29.97 passes for 30, rather than have a frame repeat now and then
VIEWS_OF_CLOUD = 16
TOO_SLOW, TOO_SHORT = "frame rate too low", "too few frames"
INHERITED = ["clip_id", "source", "split", "duplicate_group", "best_copy", "url", "title", "uploader", "license"]
INHERITED += ["kept_by_user"]
COLUMN_NAMES = [
    *INHERITED,
    *["start_frame", "end_frame", "start_s", "end_s", "frames", "fps", "width", "height", "flow_mean"],
    *(column.name for column in (*caption_windows.COLUMNS, *motion.COLUMNS) if column.name != "caption_windows"),
]


@dataclass(eq=False)
class Window:
    clip: Clip
    rows: Array  # the clip's frames that it shows
    settings: WindowSettings

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def id(self) -> str:
        """In the form of a `clip_id`, which it equals if the window runs from the clip's first frame to its last."""
        span = self.span.shifted(self.clip["start_frame"])
        return f"{self.clip['clip_id'].partition('_')[0]}_{span.start_frame:07d}_{span.end_frame:07d}"

    @property
    def span(self) -> Span:
        return Span(int(self.rows[0]), int(self.rows[-1]) + 1)

    @property
    def fps(self) -> float:
        return self.settings.fps or self.clip["fps"]

    @cached_property
    def framing(self) -> Framing:
        picture = Crop.from_row(self.clip.row)
        cameras = self.clip.cameras if self.settings.undistort else None
        is_bent = bool(cameras and (cameras.camera_model == "opencv_fisheye" or cameras.distortion.any()))
        return Framing.of(picture, self.settings.size, is_bent)

    @property
    def is_whole_clip(self) -> bool:
        """The clip's own video serves as it is."""
        size = self.clip["width"], self.clip["height"]
        same_pictures = self.framing == Framing(Crop(0, 0, *size), size, undistort=False)
        return same_pictures and self.fps == self.clip["fps"] and np.array_equal(self.rows, range(self.clip["frames"]))

    @cached_property
    def cameras(self) -> Trajectory | None:
        """In the pixels of `images()`. The first is the identity, and the window's median scene depth is 1."""
        if not self._clip_cameras:
            return None
        cameras = replace(self.framing.cameras(self._clip_cameras).normalised(), time_s=np.arange(len(self)) / self.fps)
        return replace(cameras, camera_model="pinhole", distortion=np.zeros(0)) if self.settings.undistort else cameras

    @property
    def cloud(self) -> tuple[Array, Array]:
        """The points that it sees, in the world of `cameras`, and their colours."""
        points, colours = self.clip.cloud
        seen = np.zeros(len(points), bool)
        if self._clip_cameras and self.cameras:
            points = self._clip_cameras.normalise_points(points)
            for row in range(0, len(self), 1 + len(self) // VIEWS_OF_CLOUD):
                in_camera = transform(invert(self.cameras.cam_to_world[row]), points)
                pixels = self.cameras.lens(row).project(in_camera)
                seen |= (in_camera[:, 2] > 0) & ((pixels >= 0) & (pixels < self.framing.size)).all(axis=1)
        return points[seen], colours[seen]

    def images(self, reader: ClipReader | None = None, quick: bool = False) -> Iterator[Image]:
        """RGB. `reader` is the clip's, if it is open already; `quick` shrinks with a simpler filter."""
        return self.framing.images((reader or self.clip.open()).frames(self.rows), self._clip_cameras, quick)

    @property
    def caption(self) -> str:
        """With captions off, there is only the sentence on the motion."""
        if self._words["caption_source"] == USER:
            return self._words["caption"]
        parts = ("scene", "light", "motion") if self.settings.caption == "full" else ("scene", "light")
        return " ".join(filter(None, (self._words[f"caption_{part}"] for part in parts)))

    @cached_property
    def columns(self) -> dict[str, Any]:
        """What holds for these frames, under the dataset's column names."""
        span, (start_s, end_s) = self.span.shifted(self.clip["start_frame"]), self._times_s
        inherited = {name: self.clip.row.get(name) for name in (*INHERITED, *self.clip.custom_columns)}
        columns = {"window_id": self.id} | inherited | vars(span)
        columns |= {"start_s": self.clip["start_s"] + start_s, "end_s": self.clip["start_s"] + end_s}
        columns |= {"frames": len(self), "fps": self.fps, "width": self.framing.size[0], "height": self.framing.size[1]}
        columns |= {name: words for name, words in self._words.items() if name != "caption_windows"}
        columns |= {"caption": self.caption, "flow_mean": flow_mean(self.clip["flow_pairs"], self.span)}
        return columns | (motion_columns(self._flown) if self._flown else {})

    @cached_property
    def _clip_cameras(self) -> Trajectory | None:
        return self.clip.cameras.take(self.rows) if self.clip.cameras else None

    @cached_property
    def _flown(self) -> Trajectory | None:
        """Every frame from the first to the last, at its true time: dropping frames must not look like a jerk."""
        if not self.clip.cameras:
            return None
        return replace(self.clip.cameras, time_s=self.clip.true_time_s).take(self.span.rows).normalised()

    @property
    def _times_s(self) -> tuple[float, float]:
        edges = np.append(self.clip.true_time_s, self.clip["seconds"])
        return float(edges[self.span.start_frame]), float(edges[self.span.end_frame])

    @cached_property
    def _words(self) -> dict[str, Any]:
        measured = motion_sentence(self._flown) if self._flown else None
        words = sub_range_columns(self.clip.row, *self._times_s, measured)
        return words | ({"caption_motion": measured, "caption_motion_source": "poses"} if measured else {})


def windows_of(clip: Clip, settings: WindowSettings) -> list[Window]:
    """One after another from the clip's start; frames left over at its end are not used."""
    rows = _resampled(clip, settings.fps)
    length = settings.frames or max(len(rows), 2)
    parts = (rows[at : at + length] for at in range(0, len(rows) - length + 1, length))
    # Where the source's rate varies, a stretch may be too slow although the clip's mean rate is not.
    return [Window(clip, part, settings) for part in parts if np.count_nonzero(np.diff(part)) >= 0.9 * (length - 1)]


def why_no_window(clip: Clip, settings: WindowSettings) -> str:
    return TOO_SHORT if 0 < len(_resampled(clip, settings.fps)) < (settings.frames or 2) else TOO_SLOW


def _resampled(clip: Clip, fps: float | None) -> Array:
    """The nearest frames. None is blended or invented, so that each has a true pose."""
    step = clip["fps"] / fps if fps else 1.0
    if step < 1 - SAME_RATE:
        return np.zeros(0, int)
    if not fps or (clip["frame_times_s"] is None and abs(step / round(step) - 1) <= SAME_RATE):
        return np.arange(0, clip["frames"], round(step))
    times = clip.true_time_s
    return nearest(times, np.arange(0, times[-1] + 0.5 / clip["fps"], 1 / fps))
