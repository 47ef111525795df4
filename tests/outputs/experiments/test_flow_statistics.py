import csv

import cv2
import numpy as np
import pytest

from motionscape.config.experiments import OtherDataset
from motionscape.core.errors import RunError
from motionscape.core.store import Store
from motionscape.outputs.experiments.flow_statistics import write_flow_statistics
from motionscape.outputs.experiments.other_datasets import DatasetFlow, Surveyor
from motionscape.outputs.experiments.sampling import Mean, drawn
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.stages.flow.dis import DisEstimator
from motionscape.stages.flow.stage import mean_flow

FLIGHT = Flight(size=(320, 180), fps=10, seconds=1.3, motion=Motion(speed=0, yaw_dps=15))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("other")
    FLIGHT.write(folder / "flight.MP4")
    (folder / "broken.mp4").write_bytes(b"not a video")
    (folder / "seq").mkdir()
    for number, frame in enumerate(FLIGHT.frames()):
        cv2.imwrite(str(folder / "seq" / f"left_{number}.jpg"), frame[..., ::-1])  # 10 must sort after 9
        cv2.imwrite(str(folder / "seq" / f"mask_{number}.png"), frame * 0)
    return folder


def survey(folder, store, **settings):
    return Surveyor(DisEstimator(), 640 * 480, Store(store)).survey("X", OtherDataset(path=folder, **settings), None, 0)


def test_videos_and_numbered_images_are_measured_alike(folder, tmp_path):
    true, flow = mean_flow(FLIGHT.flow(0, 2)), survey(folder, tmp_path, fps=10)
    assert flow.clips == pytest.approx({"flight.MP4": true, "seq/left_#.jpg": true, "seq/mask_#.png": 0}, 0.05, 0.01)
    assert list(flow.left_out) == ["broken.mp4"]
    faster = survey(folder, tmp_path, fps=20, match="*/left_*")
    assert faster.clips == pytest.approx({"seq/left_#.jpg": 2 * true}, rel=0.05)


@pytest.mark.parametrize(("settings", "cause"), [({}, "State their fps"), ({"match": "*.avi"}, "no videos")])
def test_a_frame_rate_is_never_guessed_and_an_empty_folder_is_an_error(settings, cause, folder, tmp_path):
    with pytest.raises(RunError, match=cause):
        survey(folder, tmp_path, **settings)


def test_the_table_sets_measured_beside_published(dataset, tmp_path):
    other = DatasetFlow("UAVid", "dis", {"=cmd.mp4": 4.0, "b.mp4": 6.0}, {"<i>.mp4": "it has only one frame"})
    write_flow_statistics(tmp_path / "out", dataset.metadata, [other], None, 0)
    with (tmp_path / "out/table.csv").open() as file:
        rows = {(row["dataset"], row["estimator"]): row for row in csv.DictReader(file)}
    own = [float(rows["This dataset", "dis"][name]) for name in ("mean", "high_95")]
    assert own == pytest.approx([20, 20 + 4.303 * 10 / 3**0.5], abs=0.01)
    assert (rows["UAVid", "dis"]["mean"], rows["UAVid", "torchvision raft_small"]["mean"]) == ("5.0", "9.745")
    assert "'=cmd.mp4" in (tmp_path / "out/clips.csv").read_text()
    assert "&lt;i&gt;.mp4" in (tmp_path / "out/index.html").read_text("utf-8")


def test_intervals_cover_the_true_mean_95_times_in_100():
    means = [Mean.of(sample) for sample in np.random.default_rng(0).normal(3, 2, (2000, 6))]
    assert np.mean([abs(mean.value - 3) < mean.margin for mean in means]) == pytest.approx(0.95, abs=0.015)


def test_a_sample_depends_on_the_seed_and_not_on_the_order():
    names = [f"clip{number}" for number in range(200)]
    assert drawn(names, str, 50, 0) == drawn(names[::-1], str, 50, 0) != drawn(names, str, 50, 1)
