"""Footage with no burned-in numbers, where neighbouring frames look alike."""

import itertools

import av
import cv2
import numpy as np
import pytest
from support import numbered
from support.datasets import Footage, add_video, publish, settings
from support.releases import rows_by_name

from motionscape.cameras import Trajectory
from motionscape.config.release import ReleaseSettings
from motionscape.core.layout import Layout
from motionscape.outputs.release import checking, locating
from motionscape.outputs.release.evidence import Wanted
from motionscape.outputs.release.export import write_release
from motionscape.outputs.release.rebuild import rebuild
from motionscape.outputs.release.reel import Reel
from motionscape.records.fingerprints import Fingerprints, traced_frames
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.timeline import Span

INTRO = [numbered.picture(number, (256, 144), scene=5) for number in range(90)]


@pytest.fixture(scope="module")
def slow():
    """About a tenth of a pixel from frame to frame."""
    return list(Flight(3, (256, 144), seconds=2, motion=Motion(speed=3, direction=(1, 0, 1))).frames())


@pytest.fixture
def locate(tmp_path):
    def scan(images, fps=30, **encoding):
        return Reel.scan(numbered.write(tmp_path / "a.mp4", images, fps, **encoding), tmp_path)

    def run(source, spans, copy, fps=30):
        thumbnails = scan(source).thumbnails.reshape(-1, 72, 128)
        prints = [Fingerprints.of(iter(thumbnails[traced_frames(span, len(source))]), len(span)) for span in spans]
        clips = [
            Wanted(each, span.start_frame, np.arange(len(span)) / 30, 30, True, len(source))
            for each, span in zip(prints, spans, strict=True)
        ]
        reel = scan(copy, fps, options={"crf": "20"})
        return locating.locate(clips, reel.thumbnails, reel.timeline)

    return run


@pytest.mark.parametrize("first", [0, 1])
def test_slow_footage_is_found_to_the_frame(locate, slow, first):
    (match,) = locate(slow, [Span(5, 55)], [*INTRO, *slow, *INTRO[:7]][first::2], fps=15)
    assert match.settled_by == "pictures"
    assert (2 * match.frames + first - 90).tolist() == (5 + match.rows).tolist()


def test_single_frames_off_the_cadence_are_not_passed_in_slow_footage(locate, slow):
    numbers = np.array([n + (n % 20 == 4) for n in range(0, 60, 2)])
    (match,) = locate(slow, [Span(0, 60)], [slow[n] for n in numbers], fps=15)
    if isinstance(match, str):
        assert match in (checking.UNEVEN, checking.UNSETTLED)
    else:
        assert match.rows.tolist() == numbers[match.frames].tolist()


def test_the_first_frames_that_ffmpeg_keeps_at_half_the_rate_are_left_out(locate, slow):
    numbers = [0, 1, 2, *range(3, 60, 2)]
    (match,) = locate(slow, [Span(0, 60)], [slow[n] for n in numbers], fps=15)
    assert (match.frames[0], match.rows.tolist()) == (3, numbers[3:])


def test_a_still_is_placed_by_time_where_the_length_is_the_same_and_otherwise_listed(locate, slow):
    still, spans = [slow[0]] * 80, [Span(20, 60)]
    (match,) = locate(still, spans, still)
    assert (match.settled_by, match.frames.tolist()) == ("time", list(range(20, 60)))
    assert locate(still, spans, [*INTRO, *still, *INTRO[:7]]) == [checking.UNSETTLED]
    assert locate(still, spans, still[::2], fps=15) == [checking.UNSETTLED]


def test_clips_on_either_side_place_a_still_between_them(locate, slow):
    source = [*slow[::2], *[slow[-1]] * 80, *slow[::-2]]
    spans = [Span(0, 30), Span(50, 90), Span(110, 140)]
    matches = locate(source, spans, [*INTRO, *source, *INTRO[:7]])
    assert [match.settled_by for match in matches] == ["pictures", "time", "pictures"]
    assert [match.frames[0] - 90 for match in matches] == [0, 50, 110]


@pytest.mark.parametrize("border", [2, 16])
def test_a_cropped_copy_is_refused(locate, slow, border):
    cropped = [cv2.resize(image[border // 2 : -border // 2, border:-border], (256, 144)) for image in slow]
    assert locate(slow, [Span(0, 60)], cropped)[0] in (checking.CROPPED, checking.OTHER_PICTURES)


@pytest.mark.parametrize("name", ["coast_church.mp4", "night_nadir_interchange.mp4"])
def test_real_footage_is_rebuilt_to_the_frame_after_every_change_at_once(test_data, tmp_path, name):
    with av.open(str(test_data / "footage" / "aerial" / name)) as container:
        frames = itertools.islice(container.decode(video=0), 90)
        images = [frame.to_ndarray(width=640, height=360, format="rgb24", interpolation="AREA") for frame in frames]
    layout, config = Layout(tmp_path / "run"), settings()
    footage = Footage("real.mp4", Flight(size=(640, 360), seconds=3), skip=10)  # any poses do, if all differ
    footage.points = np.zeros((1, 3))
    publish(layout, [add_video(layout, footage, config, numbered.write(tmp_path / "source.mp4", images))], config)
    write_release(layout, None, ReleaseSettings())
    copy = [cv2.resize(image, (480, 270), interpolation=cv2.INTER_AREA) for image in [*INTRO, *images][1::2]]
    numbered.write(tmp_path / "real.mp4", copy, 15, options={"crf": "23"})
    dataset = rebuild(layout.root, tmp_path / "out", [tmp_path / "real.mp4"], None).layout.dataset
    row = rows_by_name(dataset)["real"]
    assert (row["start_frame"], row["released_frames"]) == (50, list(range(11, 90, 2)))
    truth = footage.flight.trajectory.take(slice(11, 90, 2)).normalised()
    np.testing.assert_allclose(Trajectory.load(dataset / row["cameras"]).cam_to_world, truth.cam_to_world, atol=1e-6)
