"""Scores every frame of a video for cuts and transitions."""

from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from motionscape.core.arrays import Array, Image
from motionscape.core.parallel import batches_ahead
from motionscape.core.progress import progress
from motionscape.core.store import Store
from motionscape.core.versions import VERSIONS
from motionscape.models.compute import Compute
from motionscape.models.transnet import THUMBNAIL_SIZE, WindowedPrediction, load_network
from motionscape.records.proxy import Proxy
from motionscape.records.scores import ShotScores

# TransNetV2 learnt from video at about this rate, with transitions of up to 30 frames.
NATIVE_FPS = 28
SLOW_FPS = 7  # a second pass, sped up to this rate, brings dissolves of seconds into that range
WHOLE_MULTIPLE_SIZE = (384, 216)  # of the thumbnail: averaging whole blocks is several times faster


def score_shots(proxy: Proxy, compute: Compute, store: Store) -> ShotScores:
    whole = proxy.timeline.whole
    if not whole:
        return ShotScores(*np.zeros((8, 0)))

    def write(path: Path) -> None:
        images = progress(proxy.rgb(whole.frames, proxy.picture_area(whole)), len(whole), "frames")
        score_frames(images, len(whole) / proxy.timeline.seconds(whole), compute).save(path)

    key = proxy.info.proxy_key, compute.description, VERSIONS["shots"]
    return ShotScores.load(store.fetch("shots", proxy.info.content_hash, key, ".npz", write))


def score_frames(images: Iterable[Image], fps: float, compute: Compute) -> ShotScores:
    stride, slow_stride = (max(1, round(fps / rate)) for rate in (NATIVE_FPS, SLOW_FPS))
    network = load_network(compute)
    native, sped_up = (WindowedPrediction(network, compute.device) for _ in range(2))
    measures, batches = array("f"), batches_ahead(_measured(images), native.kept_frames * stride)
    for number, (thumbnail, measured) in enumerate(chain.from_iterable(batches)):
        measures.extend(measured)
        if number % stride == 0:
            native.add(thumbnail)
        if number % slow_stride == 0:
            sped_up.add(thumbnail)
    if number % stride:
        native.add(thumbnail)  # or a cut in the last few frames would go unseen
    brightness, contrast, detail, change, straightness_before = np.array(measures).reshape(-1, 5).T
    cut, transition = native.finish()
    return ShotScores(
        _at_largest_change(cut, change, stride),
        _at_largest_change(transition, change, stride, spread=True),
        np.repeat(sped_up.finish()[1], slow_stride)[: len(change)],
        brightness,
        contrast,
        detail,
        change,
        np.append(straightness_before[1:], 0),
    )


def _measured(images: Iterable[Image]) -> Iterator[tuple[Image, tuple[float, ...]]]:
    """Each frame's thumbnail for the network, and its `_measures`."""
    recent = deque[Image](maxlen=3)
    for image in images:
        small = cv2.resize(cv2.resize(image, WHOLE_MULTIPLE_SIZE), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        thumbnail = np.asarray(cv2.resize(small, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA), np.uint8)
        recent.extend([thumbnail] * (1 if recent else 3))
        yield thumbnail, _measures(small, *recent)


def _measures(small: Image, before_last: Image, last: Image, thumbnail: Image) -> tuple[float, ...]:
    brightness, contrast = cv2.meanStdDev(cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY))
    texture = cv2.Laplacian(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), cv2.CV_16S)
    return (
        brightness.item(),
        contrast.item(),
        cv2.norm(texture, cv2.NORM_L1) / texture.size,
        cv2.norm(last, thumbnail, cv2.NORM_L1) / thumbnail.size,
        cv2.norm(before_last, thumbnail) / (cv2.norm(before_last, last) + cv2.norm(last, thumbnail) + 1),
    )


def _at_largest_change(sampled: Array, change: Array, stride: int, spread: bool = False) -> Array:
    """From a probability per `stride` frames to one per frame: it goes to the frame after which the picture jumps."""
    jumps = np.pad(change[1:], (0, len(sampled) * stride - len(change) + 1)).reshape(-1, stride)
    chosen = np.arange(stride) == jumps.argmax(axis=1, keepdims=True)
    if spread:  # where no one jump stands out, the change is gradual and all the frames share in it
        chosen |= jumps.max(axis=1, keepdims=True) < 2.5 * np.sort(jumps)[:, (stride - 1) // 2, None]
    return (chosen * sampled[:, None]).ravel()[: len(change)]
