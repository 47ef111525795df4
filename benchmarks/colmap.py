"""The baseline for poses: COLMAP with SIFT at 10 fps and 640 pixels, sequential matching and its global mapper."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
import pycolmap

from benchmarks.timing import measured
from motionscape.core.arrays import Array

FPS, LONG_SIDE = 10, 640


@dataclass(frozen=True)
class ColmapModel:
    frames: int  # of the video, that were decoded
    sampled: int
    posed_frames: Array  # those in the largest model
    cam_to_world: Array
    cpu_s: float


def run_colmap(video: Path, seconds: float | None = None, cache: Path | None = None) -> ColmapModel:
    """On one thread, with an unknown lens, decoding included. `cache` is a folder that keeps results by video name."""
    kept = cache / f"{video.stem}{f'-{seconds:g}s' if seconds else ''}.npz" if cache else None
    if kept and kept.exists():
        with np.load(kept) as file:
            return ColmapModel(**{name: value if value.ndim else value.item() for name, value in file.items()})
    with tempfile.TemporaryDirectory() as scratch, measured() as cost:
        result = _reconstruct(video, Path(scratch), seconds)
    model = ColmapModel(*result, cost.cpu_s)
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.savez(kept, **vars(model))
    return model


def _reconstruct(video: Path, scratch: Path, seconds: float | None) -> tuple[int, int, Array, Array]:
    images, database = scratch / "images", scratch / "colmap.db"
    images.mkdir(parents=True)
    frames = _write_samples(video, images, seconds)
    pycolmap.logging.minloglevel = 3
    pycolmap.set_random_seed(0)
    pycolmap.extract_features(
        database,
        images,
        camera_mode=pycolmap.CameraMode.SINGLE,
        extraction_options=pycolmap.FeatureExtractionOptions(num_threads=1),
    )
    pycolmap.match_sequential(database, matching_options=pycolmap.FeatureMatchingOptions(num_threads=1))
    options = pycolmap.GlobalPipelineOptions(num_threads=1, random_seed=0)
    models = pycolmap.global_mapping(database, images, scratch / "models", options).values()
    posed = max(([image for image in model.images.values() if image.has_pose] for model in models), key=len, default=[])
    posed.sort(key=lambda image: image.name)
    cam_to_world = np.tile(np.eye(4), (len(posed), 1, 1))
    for pose, image in zip(cam_to_world, posed, strict=True):
        pose[:3] = image.cam_from_world().inverse().matrix()
    numbers = np.array([int(Path(image.name).stem) for image in posed], int)
    return frames, len(list(images.iterdir())), numbers, cam_to_world


def _write_samples(video: Path, folder: Path, seconds: float | None) -> int:
    frames = 0
    with av.open(video) as container:
        rate = float(container.streams.video[0].guessed_rate or FPS)
        for number, frame in enumerate(container.decode(video=0)):
            if seconds is not None and number >= seconds * rate:
                break
            frames += 1
            if number % max(round(rate / FPS), 1) == 0:
                scale = min(LONG_SIDE / max(frame.width, frame.height), 1)
                grey = cv2.resize(
                    frame.to_ndarray(format="gray"), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
                )
                cv2.imwrite(str(folder / f"{number:07}.png"), grey)
    return frames
