"""The default models, on rendered frames."""

import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support import numbered

from motionscape.config.caption import CaptionSettings
from motionscape.config.curation import ClipModelSettings
from motionscape.core.errors import RunError
from motionscape.core.store import Store
from motionscape.models.clip import Clip
from motionscape.models.clip_weights import fetch_clip_weights
from motionscape.models.compute import choose_compute
from motionscape.records.segments import Segment
from motionscape.render.flight import Flight
from motionscape.stages.captions.describer import describe
from motionscape.stages.captions.judge import make_judge
from motionscape.stages.captions.local import LocalCaptioner
from motionscape.stages.captions.weights import fetch_caption_weights
from motionscape.stages.captions.windows import NOT_VALID, plan_windows
from motionscape.stages.captions.writer import Writer
from motionscape.timeline import Span

FLIGHT = Flight(seed=1, size=(480, 270), fps=1, seconds=3)


@pytest.fixture(scope="module")
def captioner(tmp_path_factory):
    settings, clip_settings = CaptionSettings(), ClipModelSettings()
    weights = fetch_clip_weights(clip_settings)
    clip = Clip(clip_settings.architecture, weights.path, choose_compute("cpu"))
    store = Store(tmp_path_factory.mktemp("store"))
    return LocalCaptioner(settings, fetch_caption_weights(settings), clip, weights.revision, store)


def slide():
    image = np.full((270, 480, 3), 255, np.uint8)
    for row, line in enumerate(["Quarterly results", "- Sales are up", "- Costs are down"]):
        cv2.putText(image, line, (30, 60 + 60 * row), cv2.FONT_HERSHEY_SIMPLEX, 1.1, (0, 0, 0), 2)
    return image


def test_captions_a_flight_rejects_a_slide_and_reuses_both(captioner, ingested, tmp_path):
    proxy = ingested(numbered.write(tmp_path / "a.mp4", [*FLIGHT.frames(), slide()], fps=1))
    segments = [Segment(span, proxy.picture_area(span)) for span in (Span(0, 3), Span(3, 4))]
    windows = plan_windows(segments, proxy.timeline, 5, 1)
    flight, other = captioner.caption(proxy, windows)
    assert (flight.rejection, flight.weather, other.rejection) == (None, "sunny", NOT_VALID)
    assert other.scene  # in case the user keeps it
    assert re.fullmatch(r"The video shows [a-z ,-]+\.", flight.scene)
    assert re.search("rural|countryside|field|village|forest|hill|tree", flight.scene)
    assert 1 <= len(flight.environment.split()) <= 5 and flight.light and flight.motion.startswith("The camera")

    unchecked = replace(captioner, settings=CaptionSettings(validity=None))
    again = unchecked.caption(proxy, windows)
    assert again[0] == flight and again[1].rejection != NOT_VALID
    assert "writer" not in vars(unchecked)


def test_a_blank_picture_gets_no_scenery(captioner):
    class Inventor:
        def finish(self, views, question, openings):
            return [[" a city with tall towers."] * len(openings) for _ in views]

    haze = np.linspace(225, 180, 270).astype(np.uint8)[:, None, None] * np.ones((270, 480, 3), np.uint8)
    blank, full = describe([[haze], [FLIGHT.frame(0)]], Inventor(), captioner.clip, 1, "")
    assert "city" not in " ".join(blank.texts) and "city" in full.texts[1]


def test_weather_follows_the_picture(captioner):
    day = FLIGHT.frame(0)
    depth = np.minimum(FLIGHT.depth(0), 1e4)[..., None]
    fog = (205 + (day - 205.0) * np.exp(-depth / 70)).astype(np.uint8)
    assert [captioner.judge.weather(each) for each in captioner.clip.embed_images([day, fog])] == ["sunny", "foggy"]


def test_the_user_says_what_is_valid(captioner):
    judge = make_judge(captioner.clip.embed_texts, "a presentation slide with text")
    flight, shown = captioner.clip.embed_images([FLIGHT.frame(0), slide()])
    assert judge.is_valid(shown[None]) and not judge.is_valid(flight[None])


def test_a_folder_that_holds_no_such_model_is_named(tmp_path):
    (tmp_path / "notes.txt").write_text("no model")
    with pytest.raises(RunError, match="no config"):
        fetch_caption_weights(CaptionSettings(model=str(tmp_path)))
    with pytest.raises(RunError, match="image-and-text chat model"):
        Writer(tmp_path, choose_compute("cpu"), ())
