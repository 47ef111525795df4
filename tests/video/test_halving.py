import av
import numpy as np
import pytest
from support import numbered

from motionscape.video.halving import FORMATS, halved, halvings


@pytest.mark.parametrize("pixel_format", FORMATS)
def test_halving_keeps_place_and_colour(pixel_format):
    image = numbered.picture(5, (400, 240))  # its rows are padded, before halving and after
    frame = av.VideoFrame.from_ndarray(image, "rgb24").reformat(format=pixel_format, dst_colorspace="ITU709")
    expected = frame.reformat(100, 60, interpolation="AREA").to_ndarray(format="rgb24")
    quarter = halved(frame, 2)
    assert (quarter.colorspace, quarter.color_range) == (frame.colorspace, frame.color_range)
    assert np.abs(quarter.to_ndarray(format="rgb24") - expected.astype(int)).mean() < 2


@pytest.mark.parametrize(
    ("size", "pixel_format", "times"),
    [
        ((3840, 2160), "yuv420p", 2),
        ((1920, 1080), "yuv420p", 1),
        ((1280, 720), "yuv420p", 0),
        ((3840, 2162), "yuv420p", 0),
        ((3840, 2160), "rgb24", 0),
    ],
)
def test_only_exact_halves_with_resolution_to_spare_are_taken(size, pixel_format, times):
    assert halvings(av.VideoFrame(*size, pixel_format), (740, 416)) == times
