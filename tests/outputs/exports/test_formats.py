"""Each export is read as its consumer reads it, and known points must land on their dots in its pictures."""

import io
import json

import av
import cv2
import numpy as np
import pyarrow.parquet as pq
import pytest
from support.datasets import dot_errors, hugging_face

from motionscape.api import open_dataset
from motionscape.cameras import Lens, invert, transform
from motionscape.config.export import ExportSettings
from motionscape.core.store import Store
from motionscape.outputs.exports.stage import FORMATS, export

SHAPES = {"as published": {}, "reshaped": {"size": (240, 176), "fps": 20, "frames": 12}}


def decoded(file):
    with av.open(file if isinstance(file, io.BytesIO) else str(file)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def through(lens, cam_to_world):
    return lambda points: lens.project(transform(invert(cam_to_world), points))


def camera_file(arrays):
    lenses = (Lens(row, str(arrays["camera_model"]), arrays["distortion"]) for row in arrays["intrinsics"])
    return list(map(through, lenses, arrays["cam_to_world"]))


def read_webdataset(folder):
    import webdataset

    for sample in webdataset.WebDataset(list(map(str, folder.glob("*.tar"))), shardshuffle=False).decode():
        assert sample["txt"] == sample["json"]["caption"]
        yield sample["__key__"], decoded(io.BytesIO(sample["mp4"])), camera_file(sample["npz"])


def read_cosmos(folder):
    for video in folder.glob("videos/*.mp4"):
        assert (folder / "metas" / f"{video.stem}.txt").read_text().startswith("A village")
        with np.load(folder / "cameras" / f"{video.stem}.npz") as arrays:
            yield video.stem, decoded(video), camera_file(arrays)


def read_realestate10k(folder):
    for entry in json.loads((folder / "annotations.json").read_bytes()):
        images = decoded(folder / entry["clip_path"])
        height, width = images[0].shape[:2]
        cameras = []
        for text in (folder / entry["pose_file"]).read_text().splitlines()[1:]:
            _, fx, fy, cx, cy, _, _, *matrix = map(float, text.split(" "))
            world_to_cam = np.vstack([np.reshape(matrix, (3, 4)), [0, 0, 0, 1]])
            lens = Lens(np.array([fx * width, fy * height, cx * width - 0.5, cy * height - 0.5]))
            cameras.append(through(lens, np.linalg.inv(world_to_cam)))
        yield entry["clip_name"], images, cameras


def read_tum(folder):
    from evo.tools.file_interface import read_tum_trajectory_file

    for path in folder.glob("*.tum"):
        trajectory = read_tum_trajectory_file(path)
        assert trajectory.check()[0]
        lenses = map(Lens, np.loadtxt(path.with_suffix(".intrinsics"))[:, 1:])
        yield path.stem, decoded(path.with_suffix(".mp4")), list(map(through, lenses, trajectory.poses_se3))


def read_colmap(folder):
    import pycolmap

    for scene in folder.iterdir():
        model = pycolmap.Reconstruction(scene / "sparse" / "0")
        assert model.num_points3D() > 10
        shots = sorted(model.images.values(), key=lambda image: image.name)
        cameras = [lambda points, s=shot: s.camera.img_from_cam(s.cam_from_world() * points) - 0.5 for shot in shots]
        yield scene.name, [cv2.imread(str(scene / "images" / shot.name)) for shot in shots], cameras


def read_nerfstudio(folder):
    for scene in folder.iterdir():
        transforms = json.loads((scene / "transforms.json").read_bytes())
        assert (scene / transforms["ply_file_path"]).read_text().startswith("ply\n")
        model = transforms["camera_model"].lower()
        terms = ("k1", "k2", "k3", "k4") if "fisheye" in model else ("k1", "k2", "p1", "p2", "k3")
        images, cameras = [], []
        for frame in (transforms | each for each in transforms["frames"]):
            cam_to_world = np.array(frame["transform_matrix"])
            cam_to_world[:3, 1:3] *= -1
            intrinsics = np.array([frame["fl_x"], frame["fl_y"], frame["cx"] - 0.5, frame["cy"] - 0.5])
            cameras.append(through(Lens(intrinsics, model, np.array([frame.get(t, 0) for t in terms])), cam_to_world))
            images.append(cv2.imread(str(scene / frame["file_path"])))
            assert images[-1].shape[:2] == (frame["h"], frame["w"])
        yield scene.name, images, cameras


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", FORMATS)
def test_known_points_land_on_their_dots(run, footages, name, shape):
    settings = ExportSettings(**SHAPES[shape], cosmos_frames=11)
    export(open_dataset(run.root), name, settings, run, Store(run.store))
    rows = {row["window_id"]: row for row in pq.read_table(run.exports / name / "windows.parquet").to_pylist()}
    windows = list(globals()[f"read_{name}"](run.exports / name / "train"))
    assert sorted(window[0] for window in windows) == sorted(rows)
    assert len(rows) == (6 if settings.frames else 3)

    for window_id, images, cameras in windows:
        row = rows[window_id]
        footage, first, step = footages[row["source"]], row["start_frame"], 30 / row["fps"]
        assert len(images) == len(cameras) == (settings.frames or len(footage.flight) - footage.skip)
        assert images[0].shape[1::-1] == (row["width"], row["height"]) == (settings.size or (320, row["height"]))
        assert images[0][[0, -1]].min() > 20, "no bars, and no empty corners"
        numbers = first + np.ceil(np.arange(len(images)) * step - 0.5).astype(int)
        truth = footage.flight.trajectory.take(numbers)
        errors = [
            error
            for number, image, project in zip(numbers, images, cameras, strict=True)
            for error in dot_errors(image, project(truth.normalise_points(footage.lone_dots(number)[0])))
        ]
        assert len(errors) > 8 * len(images)
        assert np.max(errors) < 1 and np.mean(errors) < 0.25


def test_hugging_face_reads_the_shards(run, tmp_path):
    import datasets

    settings = ExportSettings(**SHAPES["reshaped"], shard_megabytes=0.05)
    export(open_dataset(run.root), "webdataset", settings, run, Store(run.store))
    assert len(list(run.exports.glob("webdataset/train/*.tar"))) > 1
    loaded = hugging_face(run.exports / "webdataset", cache_dir=str(tmp_path))
    samples = list(loaded["train"].cast_column("mp4", datasets.Video(decode=False)))
    assert len(samples) == 6
    assert np.shape(samples[5]["npz"]["cam_to_world"]) == (12, 4, 4)
    assert len(decoded(io.BytesIO(samples[5]["mp4"]["bytes"]))) == 12


def test_cosmos_windows_have_the_frame_to_spare_that_its_loader_needs(run):
    decord = pytest.importorskip("decord", reason="decord has no build for this platform")
    export(open_dataset(run.root), "cosmos", ExportSettings(frames=16, cosmos_frames=41), run, Store(run.store))
    assert [len(decord.VideoReader(str(path))) for path in run.exports.glob("cosmos/train/videos/*")] == [42, 42]
    assert json.loads((run.exports / "cosmos" / "summary.json").read_bytes())["unusable"] == {"too few frames": 1}
