"""Videos for the benchmarks, made from real footage or from seeds that no test uses, and kept between runs."""

import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from motionscape.core.arrays import Image
from motionscape.core.files import atomic
from motionscape.records.proxy import luma
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion

RENDERED_SIZE = (768, 432)  # a little over the proxy's; rendering 4K would take an hour
MOTIONS = [Motion(speed=18, weave_deg=6), Motion(speed=15, orbit_dps=5), Motion(speed=40, weave_deg=25, yaw_dps=8)]
# As a camera or an editor writes it: CABAC, B-frames, and key frames at a fixed step that the cuts don't fall on.
H264 = ("libx264", {"preset": "superfast", "x264-params": "scenecut=0"})
VP9 = ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "7"})
# In MOTIONSCAPE_TEST_DATA. Two are FPV, which costs the most to track.
FOOTAGE = [
    "fpv_alpine_gorge.mp4",
    "coast_church.mp4",
    "city_canal_avenue.mp4",
    "fpv_rail_bridge.webm",
    "tropical_lagoon_long.mp4",
    "coast_cliffs_gopro_karma.mp4",
]


@dataclass(frozen=True)
class Compilation:
    suffix: str
    size: tuple[int, int]
    fps: int
    encoder: tuple[str, dict[str, str]]
    megabits: int
    shot_seconds: float
    shots: int
    repeats: int = 1
    is_real: bool = False


COMPILATIONS = {
    "aerial": Compilation(".mp4", (3840, 2160), 30, H264, 32, 20.7, len(FOOTAGE), is_real=True),
    "4k": Compilation(".mp4", (3840, 2160), 30, H264, 45, 20.7, 3, repeats=2),
    "1080p60": Compilation(".mp4", (1920, 1080), 60, H264, 12, 10.3, 3),
    "vp9": Compilation(".webm", (2560, 1440), 30, VP9, 10, 10.3, 3),
}
NAMES = [*COMPILATIONS, "short", "tiny"]


def benchmark_input(name: str, folder: Path, short_videos: int = 100) -> Path:
    if name == "short":
        return _short_videos(folder / f"short-{short_videos}", short_videos, 150)
    if name == "tiny":
        return _short_videos(folder / "tiny", 16, 15)
    spec = COMPILATIONS[name]
    once, whole = (folder / f"{stem}{spec.suffix}" for stem in (f"{name}-once", name))
    if not whole.exists():
        _encode(once, itertools.chain.from_iterable(_shot(shot, spec) for shot in range(spec.shots)), spec)
        repeat(once, whole, spec.repeats)
        once.unlink()
    return whole


def repeat(source: Path, path: Path, times: int) -> None:
    """The same compressed frames, several times over."""
    with atomic(path) as partial, av.open(str(partial), "w") as container:
        stream, offset = None, 0
        for _ in range(times):
            with av.open(str(source)) as part:
                stream, start = stream or container.add_stream_from_template(part.streams.video[0]), offset
                for packet in part.demux(video=0):
                    if packet.pts is not None:
                        packet.pts, packet.dts = packet.pts + start, None if packet.dts is None else packet.dts + start
                        offset, packet.stream = max(offset, packet.pts + (packet.duration or 0)), stream
                        container.mux(packet)


def _short_videos(folder: Path, count: int, length_frames: int) -> Path:
    """From different places in a few flights."""
    spec = Compilation(".mp4", (1280, 720), 30, H264, 5, 5, 1)
    frames: list[Image] = []
    for number in range(count):
        if not (path := folder / f"{number:03d}.mp4").exists():
            if number % 25 == 0 or not frames:
                frames = list(_flight(950 + number // 25, spec.fps, 7).frames())
            _encode(path, frames[number % 25 * 2 :][:length_frames], spec)
    return folder


def _shot(number: int, spec: Compilation) -> Iterable[Image]:
    if not spec.is_real:
        return _flight(900 + number, spec.fps, spec.shot_seconds).frames()
    count = round(spec.fps * spec.shot_seconds)
    with av.open(str(Path(os.environ["MOTIONSCAPE_TEST_DATA"], "footage", "aerial", FOOTAGE[number]))) as container:
        images = [frame.to_ndarray(format="rgb24") for frame in itertools.islice(container.decode(video=0), count)]
    height, width = images[0].shape[:2]
    spare = max(0, height - width * spec.size[1] // spec.size[0]) // 4 * 2
    there_and_back = itertools.cycle([*images, *images[-2:0:-1]])  # most of the footage is shorter than a shot
    return (np.asarray(image[spare : height - spare], np.uint8) for image in itertools.islice(there_and_back, count))


def _flight(seed: int, fps: int, seconds: float) -> Flight:
    return Flight(seed=seed, size=RENDERED_SIZE, fps=fps, seconds=seconds, motion=MOTIONS[seed % len(MOTIONS)])


def _encode(path: Path, images: Iterable[Image], spec: Compilation) -> None:
    codec, options = spec.encoder
    with atomic(path) as partial, av.open(str(partial), "w") as container:
        stream = container.add_stream(codec, Fraction(spec.fps), options=options | {"g": str(2 * spec.fps)})
        assert isinstance(stream, av.VideoStream)
        (stream.width, stream.height), stream.bit_rate, stream.thread_type = spec.size, spec.megabits * 10**6, "FRAME"
        for frame in _enlarged(images, spec.size, with_grain=not spec.is_real):
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _enlarged(images: Iterable[Image], size: tuple[int, int], with_grain: bool) -> Iterator[av.VideoFrame]:
    """A sensor's grain gives the codec as much to do in a rendered flight as in a camera's own file."""
    grain = np.random.default_rng(0).integers(0, 7, (size[1] + 256, size[0]), np.uint8)
    for number, image in enumerate(images):
        frame = av.VideoFrame.from_ndarray(image, "rgb24").reformat(format="yuv420p").reformat(*size)
        if with_grain:
            cv2.add(luma(frame), grain[number * 37 % 256 :][: size[1]], luma(frame))
        frame.pts = number
        yield frame
