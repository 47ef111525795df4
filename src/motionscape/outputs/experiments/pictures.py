"""Reading other people's frames: a video, or numbered images."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from motionscape.core.arrays import Image
from motionscape.core.errors import InputError

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"})
NUMBER = re.compile(r"\d+")


def image_sequences(files: Iterable[Path]) -> dict[Path, list[Path]]:
    """Images of one folder whose names differ only in their numbers, in that order, under names like `left_#.png`."""
    groups = defaultdict(list)
    for file in files:
        if file.suffix.lower() in IMAGE_SUFFIXES and NUMBER.search(file.stem) and not file.name.startswith("."):
            groups[file.with_stem(NUMBER.sub("#", file.stem))].append(file)
    return {name: sorted(group, key=_numbers) for name, group in sorted(groups.items()) if len(group) > 1}


def read_image(path: Path) -> Image:
    data = np.fromfile(path, np.uint8)
    if not data.size or (image := cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)) is None:
        raise InputError(f"{path.name} is not a readable image")
    return image


def read_video(path: Path) -> Iterator[Image]:
    converter = VideoReformatter()
    try:
        with av.open(str(path)) as container:
            for frame in container.decode(video=0):
                yield np.asarray(converter.reformat(frame, format="rgb24", threads=1).to_ndarray(), np.uint8)
    except (av.InvalidDataError, av.EOFError, IndexError) as error:
        raise InputError(f"{path.name} is not a readable video") from error


def scaled(image: Image, size: tuple[int, int]) -> Image:
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_CUBIC)


def grey(image: Image) -> Image:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def _numbers(file: Path) -> list[int]:
    return [int(number) for number in NUMBER.findall(file.stem)]
