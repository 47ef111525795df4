import numpy as np
import pytest
from support.datasets import Footage, build, settings

from motionscape.cameras import Lens
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion

SIZE = (320, 180)


@pytest.fixture(scope="package")
def footages():
    """Black bars and a late start, a fisheye, and a zooming lens with distortion and an off-centre axis."""
    turning = Motion(speed=30, direction=(0.3, 0.1, 1), yaw_dps=12, roll_dps=5)
    fisheye = Lens(np.array([170, 170, 160.5, 88.5]), "opencv_fisheye", np.array([0.03, -0.01, 0, 0]))
    barrel = Lens(np.array([240, 240, 163, 86.0]), "opencv", np.array([-0.15, 0.04, 0.002, -0.001, 0.01]))
    common = {"size": SIZE, "seconds": 1.6, "motion": turning}
    made = [
        Footage("train.mp4", Flight(1, **common), skip=7, bars=24, dotted=True),
        Footage("fisheye.mp4", Flight(2, lens=fisheye, **common), dotted=True),
        Footage("zoom.mp4", Flight(3, lens=barrel, zoom=1.2, **common), dotted=True),
    ]
    return {footage.name: footage for footage in made}


@pytest.fixture(scope="package")
def run(tmp_path_factory, footages):
    config = settings(selection={"validation_share": 0, "test_share": 0})
    return build(tmp_path_factory.mktemp("exports"), footages.values(), config)[0]
