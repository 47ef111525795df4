import cv2
import numpy as np
import pytest

from motionscape.records.picture_quality import picture_columns
from motionscape.render.flight import Flight


@pytest.fixture(scope="module")
def image():
    return Flight(1).frame(0)


def measured(image):
    return picture_columns([np.clip(image, 0, 255).astype(np.uint8)])


def test_sharpness_falls_with_blur_and_size_but_not_with_light(image):
    sharp = measured(image)["sharpness"]
    for softer in cv2.GaussianBlur(image, (0, 0), 1.5), cv2.blur(image, (9, 1)), cv2.pyrDown(image):
        assert measured(softer)["sharpness"] < 0.8 * sharp
    assert measured(image * 0.4)["sharpness"] == pytest.approx(sharp, rel=0.05)
    assert measured(image * 0)["sharpness"] == 0


def test_exposure_is_the_share_that_is_lost(image):
    spoilt = image.clip(20, 230)
    spoilt[:90], spoilt[-36:] = 255, 0
    columns = measured(spoilt)
    assert (columns["overexposed_share"], columns["underexposed_share"]) == pytest.approx((0.25, 0.1))
    assert measured(image * 0 + 51)["brightness"] == pytest.approx(0.2)


def test_log_footage_is_flat_and_graded_or_dark_footage_is_not(image):
    light = (image / 255) ** 2.4
    light = 0.6 * light + 0.4 * light.mean(axis=-1, keepdims=True)  # as a wide gamut looks on an ordinary screen
    d_log = np.where(light <= 0.0078, 6.025 * light + 0.0929, np.log10(light * 0.9892 + 0.0108) * 0.256663 + 0.584555)
    assert [measured(each)["flat_colour"] for each in (255 * d_log, image, image * 0.2)] == [True, False, False]
