import numpy as np
import pytest

from benchmarks.accuracy import pose_errors
from motionscape.config.lens import KnownLens
from motionscape.config.pose import GateSettings
from motionscape.core.store import Store
from motionscape.poses.backends.interface import TracksBackend
from motionscape.records.segments import Segment
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.stages.spans.gate import posed_parts
from motionscape.stages.trajectories import write_trajectories
from motionscape.timeline import Span
from motionscape.video.writer import write_video


class Counted(TracksBackend):
    calls = 0

    def estimate(self, *arguments):
        self.calls += 1
        return super().estimate(*arguments)


def test_letterboxed_video_gets_cameras_in_clip_pixels_and_is_solved_once(tmp_path, ingested):
    flight = Flight(4, (384, 160), fps=12, seconds=2.5, motion=Motion(20, weave_deg=20), overlay=True)
    write_video(tmp_path / "bars.mp4", (np.pad(frame, ((40, 40), (0, 0), (0, 0))) for frame in flight.frames()), 12)
    proxy, span, backend, store = ingested(tmp_path / "bars.mp4"), Span(3, 30), Counted(), Store(tmp_path / "store")
    segments, folder = [Segment(span, proxy.picture_area(span))], tmp_path / "trajectories"
    for known, tolerance in ((None, 0.03), (None, 0.03), (KnownLens(fov_deg=80), 1e-6)):
        write_trajectories(folder, proxy, segments, backend, known, store)
        (part,), _ = posed_parts(folder, span, proxy.timeline, GateSettings(), 2.0)
        true_intrinsics = flight.trajectory.intrinsics[0] + (0, 0, 0, 40)
        np.testing.assert_allclose(part.trajectory.intrinsics[0], true_intrinsics, rtol=tolerance)
        assert pose_errors(part.trajectory.cam_to_world, flight.trajectory.cam_to_world[3:], 12).ate_percent < 0.5
    assert backend.calls == 2
    mask = part.arrays["overlay_mask"]
    assert mask.shape == (60, 96) and mask.any() and not mask[:10].any()


def test_a_video_without_segments_gets_an_empty_folder(tmp_path):
    write_trajectories(tmp_path / "trajectories", None, [], TracksBackend(), None, Store(tmp_path / "store"))
    assert list((tmp_path / "trajectories").iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["fpv_rail_bridge.webm", "valley_sun_flare.webm"])
def test_real_flights_played_forwards_and_back_end_where_they_began(tmp_path, ingested, test_data, name):
    proxy = ingested(test_data / "footage" / "aerial" / name)
    span = proxy.timeline.whole
    segments = [Segment(span, proxy.picture_area(span))]
    write_trajectories(tmp_path / "solved", proxy, segments, TracksBackend(), None, Store(tmp_path / "store"))
    (part,), rejections = posed_parts(tmp_path / "solved", span, proxy.timeline, GateSettings(), 2.0)
    centres = part.trajectory.cam_to_world[:, :3, 3]
    assert not rejections
    assert np.linalg.norm(centres[-1]) < 0.02 * np.linalg.norm(np.diff(centres, axis=0), axis=1).sum()
