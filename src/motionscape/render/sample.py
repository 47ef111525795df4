"""The video that `make run` works on when it is given none: a title card and three flights, edited together."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from motionscape.core.arrays import Image
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.timeline import Span
from motionscape.video.writer import write_video

SIZE, FPS = (640, 360), 30


@dataclass(frozen=True)
class Shot:
    flight: Flight
    start_frame: int  # where the flight's first frame lies in the sample

    @property
    def span(self) -> Span:
        """Blended frames included. Frame `n` of the sample is row `n - start_frame` of the flight's trajectory."""
        return Span(0, len(self.flight)).shifted(self.start_frame)


TITLE = Span(0, 45)
SHOTS = (
    Shot(Flight(0, SIZE, FPS, 4.5, Motion(speed=32, weave_deg=12), altitude_m=38, fov_deg=90, blur=0.3), 45),
    Shot(Flight(4, SIZE, FPS, 5, Motion(orbit_dps=9, orbit_radius_m=150), altitude_m=95, tilt_deg=32), 180),
    Shot(Flight(1, SIZE, FPS, 5, Motion(speed=24, direction=(0, 0.3, 1), yaw_dps=-7), altitude_m=65, tilt_deg=16), 312),
)
CUTS = (SHOTS[0].start_frame, SHOTS[1].start_frame)  # the first frame after each hard cut
DISSOLVE = SHOTS[1].span.overlap(SHOTS[2].span)
CLEAN_SPANS = tuple(shot.span.without([DISSOLVE])[0] for shot in SHOTS)  # what the workflow should keep


def write_sample(path: Path) -> None:
    write_video(path, sample_frames(), FPS)


def sample_frames() -> Iterator[Image]:
    yield from [_title_card()] * len(TITLE)
    for number in range(TITLE.end_frame, SHOTS[-1].span.end_frame):
        shown = [shot.flight.frame(number - shot.start_frame) for shot in SHOTS if number in shot.span.frames]
        share = (number - DISSOLVE.start_frame + 1) / (len(DISSOLVE) + 1)
        yield shown[0] if len(shown) == 1 else cv2.addWeighted(shown[0], 1 - share, shown[1], share, 0)


def _title_card() -> Image:
    card = np.full((SIZE[1], SIZE[0], 3), (18, 26, 44), np.uint8)
    for text, scale, baseline in (("MotionScape", 2.0, 175), ("Three flights over the lakes", 0.7, 230)):
        (width, _), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 2)
        cv2.putText(card, text, ((SIZE[0] - width) // 2, baseline), cv2.FONT_HERSHEY_SIMPLEX, scale, (240,) * 3, 2)
    return card
