"""The PyTorch loader's frame rate, as a share of bare decoding: python -m benchmarks.loader [H264_VIDEO ...]

Bare decoding is PyAV giving the same frames as RGB arrays, and nothing else. Everything runs on one thread.
"""

import itertools
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
import pyarrow as pa
import torch
from av.video.reformatter import VideoReformatter

from benchmarks.timing import measured
from motionscape.api import Clips
from motionscape.records.schema import CLIP_COLUMNS, schema
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.torch_dataset import WindowDataset
from motionscape.video.reader import frame_pts

VIDEOS = ("coast_church.mp4", "city_canal_avenue.mp4", "nadir_city_hover.mp4")
FRAMES, ROUNDS, MOST_WINDOWS = 16, 3, 8
LOADERS: dict[str, dict[str, Any]] = {
    "default": {},
    "a ray per pixel": {"ray_stride": 1},
    "full size": {"size": None},
    "full size, ray per pixel": {"size": None, "ray_stride": 1},
}


def as_clip(video: Path, folder: Path) -> Clips:
    """With the cameras of a rendered flight: what they say makes no difference to the speed."""
    with av.open(str(video)) as container:
        stream = container.streams.video[0]
        (width, height), fps, frames = (stream.width, stream.height), float(stream.average_rate or 30), stream.frames
    flight = Flight(size=(width, height), fps=fps, seconds=frames / fps, motion=Motion(yaw_dps=10))
    flight.trajectory.normalised().save(folder / "cameras.npz")
    row = {"clip_id": "clip", "file_name": str(video.absolute()), "cameras": "cameras.npz", "start_frame": 0}
    row |= {"frames": frames, "fps": fps, "seconds": frames / fps, "width": width, "height": height}
    row |= {"crop_x": 0, "crop_y": 0, "crop_width": width, "crop_height": height}
    return Clips(folder, pa.Table.from_pylist([row], schema(CLIP_COLUMNS)))


def decode(video: Path, first_pts: int, count: int) -> None:
    with av.open(str(video)) as container:
        stream, converter = container.streams.video[0], VideoReformatter()
        stream.codec_context.thread_count = 1
        container.seek(first_pts, stream=stream)
        wanted = (frame for frame in container.decode(stream) if (frame.pts or 0) >= first_pts)
        for frame in itertools.islice(wanted, count):
            converter.reformat(frame, format="rgb24", threads=1).to_ndarray()


def least_cpu_s(work: Callable[[], object]) -> float:
    costs = []
    for _ in range(ROUNDS):
        with measured() as cost:
            work()
        costs.append(cost.cpu_s)
    return min(costs)


def load(clips: Clips, options: dict[str, Any], order: Sequence[int], as_one_of_many: bool) -> None:
    dataset = WindowDataset(clips, frames=FRAMES, **options)
    for index in order:
        # In a shuffled dataset of any size, each window comes from a clip that is not open yet.
        (WindowDataset(clips, frames=FRAMES, **options) if as_one_of_many else dataset)[index]


def compare(video: Path, folder: Path) -> None:
    clips, pts = as_clip(video, folder), frame_pts(video)
    in_order = range(min(MOST_WINDOWS, len(pts) // FRAMES))
    shuffled, frames = np.random.default_rng(0).permutation(in_order).tolist(), FRAMES * len(in_order)
    straight_s = least_cpu_s(lambda: decode(video, pts[0], frames))
    seeking_s = least_cpu_s(lambda: [decode(video, pts[index * FRAMES], FRAMES) for index in shuffled])  # type: ignore[func-returns-value]
    print(f"{video.name}, {clips[0]['width']}×{clips[0]['height']}")
    print(f"  {'bare decoding':24} in order {frames / straight_s:5.0f} fps   shuffled {frames / seeking_s:5.0f} fps")
    for name, options in LOADERS.items():
        ordered_s = least_cpu_s(partial(load, clips, options, in_order, False))
        random_s = least_cpu_s(partial(load, clips, options, shuffled, True))
        print(f"  {name:24} in order {straight_s / ordered_s:9.0%}   shuffled {seeking_s / random_s:9.0%}")


if __name__ == "__main__":
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    given = list(map(Path, sys.argv[1:]))
    with tempfile.TemporaryDirectory() as scratch:
        for path in given or [Path(os.environ["MOTIONSCAPE_TEST_DATA"], "footage/aerial", name) for name in VIDEOS]:
            compare(path, Path(scratch))
