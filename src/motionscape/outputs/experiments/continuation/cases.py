"""A case is the start of one clip, written out so that any model can be asked to continue it."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from motionscape.cameras import PixelMap, Trajectory, invert
from motionscape.config.experiments import Condition, ContinuationSettings
from motionscape.core.arrays import Image
from motionscape.core.errors import RunError
from motionscape.core.files import atomic, read_json, sha256, write_json
from motionscape.core.hashing import digest
from motionscape.core.layout import Layout
from motionscape.core.progress import progress
from motionscape.core.store import Store
from motionscape.core.versions import VERSIONS
from motionscape.motion import motion_sentence
from motionscape.outputs.experiments.pictures import read_video, scaled
from motionscape.outputs.experiments.sampling import drawn
from motionscape.records.caption_windows import sub_range_columns
from motionscape.records.proxy import CROP_COLUMNS, Crop
from motionscape.video.writer import write_video

CASE_CRF = 10
COSMOS_CONTEXT_FRAMES = 5  # its two latent frames

COLUMNS = ["clip_id", "file_name", "cameras", "start_frame", "end_frame", "fps", "caption_windows", *CROP_COLUMNS]


@dataclass(frozen=True)
class CaseInfo:
    fps: float
    size: tuple[int, int]
    observed_frames: int
    future_frames: int
    caption: str | None  # scene and light; no motion, which would give the poses away
    motion: str | None  # the future path, in words
    prompts: dict[Condition, str]  # for each condition that the dataset has the means for
    content_hash: str  # of the frames


class Case:
    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self.info_file = folder / "case.json"
        self.observed_video = folder / "observed.mp4"
        self.future_video = folder / "future.mp4"
        self.cameras_file = folder / "cameras.npz"

    @cached_property
    def info(self) -> CaseInfo:
        return read_json(self.info_file, CaseInfo)

    @cached_property
    def cameras(self) -> Trajectory | None:
        """A row for each observed and future frame, relative to the last observed one."""
        return Trajectory.load(self.cameras_file) if self.cameras_file.exists() else None

    def last_observed(self, count: int, size: tuple[int, int]) -> list[Image]:
        return [scaled(frame, size) for frame in deque(read_video(self.observed_video), count)]

    def future(self, size: tuple[int, int]) -> list[Image]:
        return [scaled(frame, size) for frame in read_video(self.future_video)]


def load_cases(folder: Path) -> list[Case]:
    return [Case(path.parent) for path in sorted(folder.glob("*/case.json"))]


def write_cases(folder: Path, layout: Layout, settings: ContinuationSettings, seed: int, store: Store) -> None:
    rows = drawn(_candidates(layout.metadata, settings), lambda row: row["clip_id"], settings.sample, seed)
    with atomic(folder) as partial_folder:
        for row in progress(rows, len(rows), "cases"):
            _write_case(Case(partial_folder / row["clip_id"]), row, layout.dataset, settings, store)


def relative_to(trajectory: Trajectory, row: int) -> Trajectory:
    """That frame's camera becomes the origin, its time 0 and its scene depth the unit."""
    to_anchor, unit = invert(trajectory.cam_to_world[row]), trajectory.scene_depth[row]
    cam_to_world = to_anchor @ trajectory.cam_to_world
    cam_to_world[:, :3, 3] /= unit
    moved = {
        "cam_to_world": cam_to_world,
        "scene_depth": trajectory.scene_depth / unit,
        "time_s": trajectory.time_s - trajectory.time_s[row],
        "up": None if trajectory.up is None else to_anchor[:3, :3] @ trajectory.up,
    }
    return Trajectory(**vars(trajectory) | moved)


def _candidates(metadata: Path, settings: ContinuationSettings) -> list[dict[str, Any]]:
    in_split = None if settings.split == "all" else [("split", "==", settings.split)]
    rows = pq.read_table(metadata, columns=COLUMNS, filters=in_split).to_pylist()
    if not all(row["file_name"] for row in rows):
        raise RunError("The continuation benchmark needs the clips' videos, but clips.videos is false.")
    lengths = [row["end_frame"] - row["start_frame"] for row in rows]
    if max(lengths, default=0) < (needed := settings.observed_frames + settings.future_frames):
        raise RunError(
            f"A continuation case needs {needed} frames, but split {settings.split!r} has {len(rows)} clips and the "
            f"longest has {max(lengths, default=0)}. Under experiments.continuation, set split to all, or lower "
            "observed_frames or future_frames."
        )
    return [row for row, length in zip(rows, lengths, strict=True) if length >= needed]


def _write_case(case: Case, row: dict[str, Any], dataset: Path, settings: ContinuationSettings, store: Store) -> None:
    observed, future = settings.observed_frames, settings.future_frames
    clip, crop = dataset / row["file_name"], _middle(Crop.from_row(row), settings.size)
    clip_hash, key = sha256(clip), (observed, future, crop, settings.size, VERSIONS["continuation_cases"])
    stored = Case(store.fetch("cases", clip_hash, key, "", partial(_cut, clip, crop, row["fps"], settings)))
    store.publish(stored.observed_video, case.observed_video)
    store.publish(stored.future_video, case.future_video)

    motion, start_s, end_s = None, observed / row["fps"], (observed + future) / row["fps"]
    if row["cameras"]:
        cameras = Trajectory.load(dataset / row["cameras"]).take(slice(observed + future))
        cameras = cameras.mapped(PixelMap.crop(crop.x, crop.y).then(PixelMap.resize(crop.size, settings.size)))
        relative_to(cameras, observed - 1).save(case.cameras_file)
        motion = motion_sentence(cameras.take(slice(observed - 1, None)).normalised())
        start_s, end_s = cameras.time_s[observed - 1], cameras.time_s[-1]
    texts = sub_range_columns(row, start_s, end_s, None)
    caption = " ".join(str(texts[part]) for part in ("caption_scene", "caption_light") if texts[part]) or None
    prompts: dict[Condition, str] = {"none": settings.neutral_prompt}
    if caption:
        prompts["caption"] = caption
    if motion:
        prompts["pose"] = f"{caption or settings.neutral_prompt} {motion}"
    content_hash = digest(sha256(case.observed_video), sha256(case.future_video))
    info = CaseInfo(row["fps"], settings.size, observed, future, caption, motion, prompts, content_hash)
    write_json(case.info_file, CaseInfo, info)


def _cut(clip: Path, crop: Crop, fps: float, settings: ContinuationSettings, folder: Path) -> None:
    frames, case = (scaled(crop.of(frame), settings.size) for frame in read_video(clip)), Case(folder)
    write_video(case.observed_video, islice(frames, settings.observed_frames), fps, CASE_CRF, "ultrafast")
    write_video(case.future_video, islice(frames, settings.future_frames), fps, CASE_CRF, "ultrafast")


def _middle(area: Crop, shape: tuple[int, int]) -> Crop:
    """The largest part of this shape, so that nothing is stretched."""
    scale = min(area.width / shape[0], area.height / shape[1])
    width, height = round(shape[0] * scale), round(shape[1] * scale)
    return Crop(area.x + (area.width - width) // 2, area.y + (area.height - height) // 2, width, height)
