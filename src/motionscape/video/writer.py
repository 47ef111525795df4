"""Writing H.264 from RGB pictures, for samples, exports and experiments."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from motionscape.core.arrays import Image
from motionscape.core.files import atomic

BT709 = 1  # FFmpeg's code for that matrix, those primaries and that transfer curve alike
# Without this, x264's AVX-512 code reads memory that it never wrote, and the same frames give other bytes each time.
REPEATABLE_X264 = "cpu-independent=1"


def tag_as_bt709(encoder: av.VideoCodecContext) -> None:
    encoder.colorspace = encoder.color_primaries = encoder.color_trc = BT709
    encoder.color_range = ColorRange.MPEG


def write_video(path: Path, images: Iterable[Image], fps: float, crf: int = 18, preset: str = "veryfast") -> None:
    """Width and height must be even."""
    converter = VideoReformatter()
    with atomic(path) as partial, av.open(str(partial), "w", "mp4", options={"movflags": "+faststart"}) as container:
        rate = Fraction(fps).limit_denominator(1001)
        options = {"crf": str(crf), "preset": preset, "threads": "1", "x264-params": REPEATABLE_X264}
        stream = container.add_stream("libx264", rate, options=options)
        tag_as_bt709(stream.codec_context)
        for number, image in enumerate(images):
            if number == 0:
                stream.height, stream.width = image.shape[:2]
            frame = converter.reformat(
                av.VideoFrame.from_ndarray(image, "rgb24"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
