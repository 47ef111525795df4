from functools import cache

import numpy as np
import pytest

from benchmarks import unsuitable_edits as edits
from benchmarks.accuracy import pose_errors
from benchmarks.unsuitable import curate
from motionscape.poses.false_motion.checks import DRIFTING_SKY, FROZEN, STILL_PICTURE, MotionChecks
from motionscape.poses.false_motion.frame_changes import FrameChanges
from motionscape.poses.tracking.tracked_shot import TrackedShot
from motionscape.records.proxy import Crop
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.timeline import Span
from motionscape.video.writer import write_video

SIZE, FPS, FRAMES = (320, 180), 12, 24
FLIGHT = Flight(4, SIZE, FPS, FRAMES / FPS, Motion(20, weave_deg=10))


@cache
def flown(flight=FLIGHT):
    return list(flight.frames())


@pytest.fixture
def curated(tmp_path, ingested):
    def run(frames, crf=20):
        write_video(tmp_path / "video.mp4", frames, FPS, crf)
        outcome = curate(ingested(tmp_path / "video.mp4"), tmp_path)
        return outcome.parts, [(each.span, each.reason) for each in outcome.rejections]

    return run


@pytest.mark.parametrize("end", [(0.7, 1, 0.6), (0.55, 0.3, 0.5)], ids=["pan", "zoom"])
def test_a_move_across_a_photograph_is_rejected(curated, end):
    frames = edits.across_photograph(Flight(1, (640, 360)).frame(0), SIZE, FRAMES, (0.7, 0, 0.5), end)
    assert curated(frames) == ([], [(Span(0, FRAMES), STILL_PICTURE)])


@pytest.mark.parametrize("motion", [Motion(10), Motion(0, yaw_dps=10)], ids=["sliding", "spinning"])
def test_looking_straight_down_from_high_up_is_no_photograph(curated, motion):
    parts, rejections = curated(flown(Flight(2, SIZE, FPS, FRAMES / FPS, motion, altitude_m=150, tilt_deg=90)))
    assert parts and not rejections


def test_a_frozen_frame_is_no_hover(curated):
    assert curated(flown()[:1] * FRAMES) == ([], [(Span(0, FRAMES), FROZEN)])


def test_the_flight_around_a_short_freeze_is_kept(curated):
    parts, rejections = curated(flown()[:12] + flown()[11:12] * 7 + flown()[12:])
    assert rejections == [(Span(12, 19), FROZEN)] and [len(part.span) for part in parts] == [12, 12]


def test_a_hover_that_sways_by_a_fraction_of_a_pixel_stays(curated):
    (part,), rejections = curated(flown(Flight(4, SIZE, FPS, FRAMES / FPS, Motion(0, yaw_dps=0.1))))
    assert part.columns["camera_movement"] == "hover" and not rejections


def test_doubled_frames_are_noticed_in_small_compressed_video(curated):
    slow = flown(Flight(4, SIZE, FPS, 1.25, Motion(8)))
    (part,), _ = curated([frame for frame in slow for _ in range(2)], crf=25)
    assert part.columns["repeated_share"] == pytest.approx(0.5, abs=0.04)


def test_drifting_clouds_are_no_flight(curated):
    frames = edits.under_drifting_clouds(flown()[0], 0.85, FRAMES, np.array([0.004, -0.01]))
    assert curated(frames) == ([], [(Span(0, FRAMES), DRIFTING_SKY)])


def test_an_inset_is_an_overlay_and_does_not_bend_the_path(curated):
    (part,), _ = curated(edits.pasted(flown(), flown()[::-1], Crop(182, 98, 128, 72)))
    assert 0.16 <= part.columns["overlay_share"] < 0.21 and part.arrays["overlay_mask"][26:42, 47:77].all()
    assert pose_errors(part.trajectory.cam_to_world, FLIGHT.trajectory.cam_to_world, FPS).ate_percent < 0.5


@pytest.mark.slow
def test_a_real_time_lapse_of_a_storm_is_no_flight(ingested, test_data):
    proxy, span, changes = ingested(test_data / "footage/other/storm_timelapse_fixed.mp4"), Span(0, 200), FrameChanges()
    frames = changes.watch(proxy.grey(span.frames, proxy.picture_area(span)))
    assert MotionChecks.of(TrackedShot.of(frames, proxy.timeline.time_s[span.rows]), changes).only_sky_drifts
