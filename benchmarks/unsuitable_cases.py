"""Seeded random cases of each kind of unsuitable footage, made from real video and rendered flights."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from benchmarks import unsuitable_edits as edits
from motionscape.core.arrays import Array, Image
from motionscape.records.proxy import Crop, Proxy
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.timeline import Span

FPS, FRAMES = 15, 40
SIZES = (320, 180), (480, 270), (640, 360)


@dataclass(frozen=True)
class Case:
    frames: list[Image]
    reason: str = ""  # a word of the reason for which the `false` frames must be rejected
    false: Span = field(default_factory=lambda: Span(0, FRAMES))
    picture: Crop | None = None  # what must be left after cropping
    inset: Crop | None = None
    repeated: Array | None = None


class Maker:
    def __init__(self, videos: list[Proxy], seed: list[int]) -> None:
        self.videos, self.rng = videos, np.random.default_rng(seed)
        self.width, self.height = self.size = SIZES[self.rng.integers(len(SIZES))]

    def flight(self, size: edits.Size) -> Flight:
        draw = self.rng.uniform
        motion = Motion(draw(5, 35), (draw(-1, 1), 0, 1), yaw_dps=draw(-15, 15))
        return Flight(int(draw(0, 1000)), size, FPS, FRAMES / FPS, motion, draw(20, 90), draw(0, 45), draw(60, 100))

    def footage(self, count: int = FRAMES, size: edits.Size | None = None) -> list[Image]:
        """Real, four times in five."""
        if self.rng.random() < 0.2:
            return list(map(self.flight(size or self.size).frame, range(count)))
        proxy = self.videos[self.rng.integers(len(self.videos))]
        frames = proxy.timeline.sample(proxy.timeline.whole, FPS)
        frames = frames[self.rng.integers(max(len(frames) - count, 1)) :][:count]
        pictures = proxy.rgb(frames, proxy.picture_area(proxy.timeline.whole))
        return [edits.filling(picture, size or self.size) for picture in pictures]

    def side_by_side(self) -> Case:
        return Case(edits.stereo(self.footage(), False, self.rng.uniform(0, 0.03) * self.width), "stereo")

    def top_and_bottom(self) -> Case:
        return Case(edits.stereo(self.footage(), True, self.rng.uniform(0, 0.03) * self.width), "stereo")

    def equirectangular(self) -> Case:
        return Case(edits.all_around(self.flight((self.width, self.width // 2))), "panorama")

    def dual_fisheye(self) -> Case:
        fov_deg, black_corners = self.rng.uniform(180, 200), self.rng.random() < 0.5
        return Case(edits.dual_fisheye(self.equirectangular().frames, fov_deg, black_corners), "fisheye")

    def split_screen(self) -> Case:
        share, (width, height) = self.rng.choice([1 / 3, 0.4, 0.5, 0.5]), self.size
        x, y = (round(share * width), 0) if self.rng.random() < 0.6 else (0, round(share * height))
        panel = Crop(x, y, width - x, height - y)
        return Case(edits.pasted(self.footage(), self.footage(), panel, *self._border()), "split")

    def blurred_bars(self) -> Case:
        (width, height), draw = self.size, self.rng.uniform
        x = round((width - height * self.rng.choice([9 / 16, 1, 4 / 3])) / 2)
        x, y = (x, 0) if self.rng.random() < 0.75 else (0, round(draw(0.12, 0.3) * height))
        area = Crop(x, y, width - 2 * x, height - 2 * y)
        frames = edits.between_blurred_bars(self.footage(), area, draw(0.008, 0.03) * width, draw(0.6, 1))
        return Case(frames, picture=area)

    def inset(self) -> Case:
        size = np.round(self.rng.uniform(0.25, 0.45) * np.array(self.size)).astype(int)
        margin = self.rng.choice([0, 0.02, 0.04]) * self.width
        corner = np.where(self.rng.random(2) < 0.5, margin, self.size - size - margin).astype(int)
        area = Crop(*corner.tolist(), *size.tolist())
        return Case(edits.pasted(self.footage(), self.footage(), area, *self._border()), inset=area)

    def photograph(self) -> Case:
        start, end = self.rng.uniform((0.6, 0, 0), (0.9, 1, 1), (2, 3))
        end[0] = end[0] if self.rng.random() < 0.5 else start[0]
        return Case(
            edits.across_photograph(self.footage(1, (960, 540))[0], self.size, FRAMES, start, end), "still image"
        )

    def frozen(self) -> Case:
        frames, start = self.footage(), int(self.rng.choice([0, FRAMES // 3]))
        return Case(frames[:start] + [frames[start]] * (FRAMES - start), "frozen", Span(start + 1, FRAMES))

    def doubled(self) -> Case:
        shown = (np.arange(FRAMES) * self.rng.choice([0.5, 0.5, 0.8])).astype(int)
        frames = self.footage(size=SIZES[0])
        return Case([frames[number] for number in shown], repeated=np.diff(shown, prepend=-1) == 0)

    def clouds(self) -> Case:
        heading, speed = self.rng.uniform((0, 0.002), (2 * np.pi, 0.01))
        wind, seed = speed * np.array([np.sin(heading), np.cos(heading)]), int(self.rng.integers(1000))
        return Case(
            edits.under_drifting_clouds(self.footage(1)[0], self.rng.uniform(0.6, 0.9), FRAMES, wind, seed), "sky"
        )

    def unedited(self) -> Case:
        return Case(self.footage())

    def _border(self) -> tuple[int, int]:
        return int(self.rng.choice([0, 0, 0.004, 0.01]) * self.width), int(self.rng.choice([0, 255]))


KINDS: dict[str, Callable[[Maker], Case]] = {
    make.__name__: make
    for make in (
        Maker.side_by_side,
        Maker.top_and_bottom,
        Maker.equirectangular,
        Maker.dual_fisheye,
        Maker.split_screen,
        Maker.blurred_bars,
        Maker.inset,
        Maker.photograph,
        Maker.frozen,
        Maker.doubled,
        Maker.clouds,
        Maker.unedited,
    )
}
