import pickle

import numpy as np
import pytest
import torch
from support.datasets import Footage, build, dot_errors, settings
from torch.utils.data import DataLoader

from motionscape.api import open_dataset
from motionscape.cameras import Lens, invert, transform
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.torch_dataset import WindowDataset, plucker_rays

TURNING = {"size": (320, 180), "seconds": 0.8, "motion": Motion(speed=40, yaw_dps=20)}
FOOTAGES = [
    Footage("a.mp4", Flight(1, zoom=1.2, **TURNING), bars=20, dotted=True),
    Footage("b.mp4", Flight(2, lens=Lens.from_fov((320, 180), 100, "opencv_fisheye"), **TURNING), dotted=True),
]


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    return open_dataset(build(tmp_path_factory.mktemp("loader"), FOOTAGES, settings())[0].root)


def test_known_points_lie_on_their_dots_and_on_those_pixels_rays(clips):
    dataset = WindowDataset(clips, size=(256, 160), frames=6, fps=15, ray_stride=1)
    assert len(dataset) == 4
    for index in 3, 0, 1, 2:
        item, footage, numbers = dataset[index], FOOTAGES[index // 2], 12 * (index % 2) + np.arange(0, 12, 2)
        assert (item["frames"].shape, item["plucker"].shape) == ((6, 3, 160, 256), (6, 6, 160, 256))
        truth = footage.flight.trajectory.take(numbers)
        for row, number in enumerate(numbers):
            points = truth.normalise_points(footage.lone_dots(number)[0])
            lens, pose = Lens(item["intrinsics"][row].numpy()), item["cam_to_world"][row].numpy()
            pixels = lens.project(transform(invert(pose), points))
            errors = dot_errors(item["frames"][row].permute(1, 2, 0).numpy(), pixels)
            assert len(errors) > 8 and max(errors) < 1

            inside = ((pixels > 0) & (pixels < (255, 159))).all(axis=1)
            x, y = pixels[inside].round().astype(int).T
            moment, direction = np.split(item["plucker"][row].numpy()[:, y, x].T, 2, axis=1)
            distance = np.linalg.norm(np.cross(points[inside], direction) - moment, axis=1)
            assert (distance / np.linalg.norm(points[inside] - pose[:3, 3], axis=1) * lens.intrinsics[0]).max() < 0.75


def test_workers_give_the_same_batches_after_the_parent_has_read(clips):
    dataset = WindowDataset(clips.where("source != 'c.mp4'"), size=(64, 32), frames=8)
    items = [dataset[index] for index in reversed(range(len(dataset)))][::-1]
    assert torch.equal(pickle.loads(pickle.dumps(dataset))[-1]["frames"], items[-1]["frames"])
    dataset[0]
    (batch,) = DataLoader(dataset, batch_size=6, num_workers=1)
    assert torch.equal(batch["frames"], torch.stack([item["frames"] for item in items]))
    assert batch["caption"][0].startswith("A village among fields. Low sun. The camera")
    assert batch["plucker"].shape == (6, 8, 6, 4, 8)
    dense = plucker_rays(batch["cam_to_world"].requires_grad_(), batch["intrinsics"], (64, 32))
    middles = dense.unflatten(-1, (8, 8))[..., 3:5].mean(-1).unflatten(-2, (4, 8))[..., 3:5, :].mean(-2)
    assert torch.allclose(batch["plucker"], middles, atol=1e-3)


def test_clips_are_found_by_position_and_by_id(clips):
    assert clips[clips[-1]["clip_id"]]["source"] == "b.mp4"
    with pytest.raises(KeyError):
        clips["none"]
    assert len(WindowDataset(clips.where("width > 9000"))) == 0
