import pytest

from motionscape.render.flight import Flight
from motionscape.render.motion import Motion


@pytest.fixture(scope="session")
def panning(tmp_path_factory):
    """A flight at 24 fps, where no two frames are 0.2 s apart, and its video."""
    flight = Flight(size=(320, 180), fps=24, seconds=1.25, motion=Motion(yaw_dps=20))
    return flight, flight.write(tmp_path_factory.mktemp("flow") / "panning.mp4")
