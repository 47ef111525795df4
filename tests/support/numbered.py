"""Videos with each frame's number burned into the picture, in any format that a test asks for."""

import functools
from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from motionscape.video.writer import REPEATABLE_X264

BITS = 14
SIZE = (192, 112)
COLOUR = (200, 60, 40)  # of a patch in the bottom right corner


def burn(image, number):
    """The number as black and white blocks along the top. They survive scaling and heavy compression."""
    image = image.copy()
    height, width = image.shape[:2]
    bits = (number >> (np.arange(width) * BITS // width)) & 1
    image[: height // 8] = (40 + 180 * bits)[None, :, None]
    return image


def read_number(image):
    height, width = image.shape[:2]
    blocks = image[height // 32 : height * 3 // 32].reshape(-1, width, image[0, 0].size).mean(axis=(0, 2))
    return sum(int(blocks[int((bit + 0.5) * width / BITS)] > 128) << bit for bit in range(BITS))


@functools.cache
def _ground(seed):
    rng = np.random.default_rng(seed)
    layers = (cv2.resize(rng.random((n, n, 3)), (512, 512), interpolation=cv2.INTER_CUBIC) for n in (4, 16, 64))
    return np.clip(sum(layers) * 70 + rng.uniform(-20, 60, 3), 30, 225).astype(np.uint8)


def picture(number, size=SIZE, scene=0):
    """A steady glide over a texture. Another `scene` is another shot."""
    move = np.array([[1, 0, number * 1.0], [0, 1, number * 0.4]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    image = cv2.warpAffine(_ground(scene), move, size, flags=flags, borderMode=cv2.BORDER_REFLECT)
    image[-size[1] // 4 :, -size[0] // 4 :] = COLOUR
    return burn(image, number)


def pictures(count, size=SIZE, cuts=(), scene=0):
    return (picture(number, size, scene + sum(number >= cut for cut in cuts)) for number in range(count))


def write(
    path,
    images,
    fps=30,
    codec="libx264",
    pix_fmt="yuv420p",
    options=None,
    times=None,
    matrix=None,
    full_range=False,
    prepare=None,
    muxing=None,
    format=None,
):
    """`times` gives each frame's seconds; `prepare(container, stream)` may set tags and add streams."""
    default = {"crf": "16", "preset": "veryfast", "g": "24"} if codec == "libx264" else {}
    options = default | (options or {})
    if codec == "libx264":
        options["x264-params"] = ":".join(filter(None, [options.get("x264-params"), REPEATABLE_X264]))
    time_base = 1 / Fraction(fps) if times is None else Fraction(1, 90000)
    with av.open(f"file:{path}", "w", format, options=muxing or {}) as container:
        stream = container.add_stream(codec, Fraction(fps), options=options, time_base=time_base)
        stream.codec_context.thread_count = 1
        for number, image in enumerate(images):
            colour_range = ColorRange.JPEG if full_range else ColorRange.MPEG
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24").reformat(
                format=pix_fmt, dst_colorspace=matrix or Colorspace.ITU601, dst_color_range=colour_range, threads=1
            )
            if number == 0:
                stream.width, stream.height, stream.pix_fmt = frame.width, frame.height, pix_fmt
                stream.codec_context.color_range = colour_range
                stream.codec_context.colorspace = int(matrix or 2)
                if prepare:
                    prepare(container, stream)
            frame.pts, frame.time_base = number if times is None else round(times[number] / time_base), time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def decode(path):
    with av.open(f"file:{path}") as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def numbers(path):
    return [read_number(image) for image in decode(path)]
