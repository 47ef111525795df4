import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from motionscape.config.experiments import ContinuationSettings
from motionscape.core.layout import Layout
from motionscape.core.store import Store
from motionscape.outputs.experiments.continuation.cases import load_cases, write_cases
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion

FLIGHTS = {
    "right": Flight(0, (400, 200), seconds=1.5, motion=Motion(speed=35, yaw_dps=15)),
    "left": Flight(1, (400, 200), seconds=1.5, motion=Motion(speed=35, yaw_dps=-15)),
    "short": Flight(2, (400, 200), seconds=0.2),
}
WINDOW = {"start_s": 0, "end_s": 2, "weather": "sunny", "environment": "farmland", "motion": None}
TEXTS = {"scene": "Fields around a <b>village</b>.", "light": "The sun is high."}


@pytest.fixture(scope="session")
def flights():
    return FLIGHTS


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """The rendered flights, laid out as a finished run."""
    layout, rows = Layout(tmp_path_factory.mktemp("run")), []
    for number, (name, flight) in enumerate(FLIGHTS.items()):
        flight.write(layout.dataset / f"{name}.mp4", crf=12)
        flight.trajectory.normalised().save(layout.dataset / f"{name}.npz")
        rows.append(
            {"clip_id": name, "file_name": f"{name}.mp4", "cameras": f"{name}.npz", "split": "test", "fps": 30.0}
            | {"start_frame": 7, "end_frame": 7 + len(flight), "caption_windows": [WINDOW | TEXTS]}
            | {"crop_x": 0, "crop_y": 0, "crop_width": 400, "crop_height": 200}
            | {"flow_mean": 10.0 * (number + 1), "flow_estimator": "dis"}
        )
    pq.write_table(pa.Table.from_pylist(rows), layout.metadata)
    return layout


@pytest.fixture(scope="session")
def make_cases(dataset, tmp_path_factory):
    def make(**settings):
        folder = tmp_path_factory.mktemp("cases")
        settings = ContinuationSettings(**{"observed_frames": 20, "future_frames": 16, "size": (320, 176)} | settings)
        write_cases(folder / "cases", dataset, settings, 0, Store(folder / "store"))
        return load_cases(folder / "cases")

    return make


@pytest.fixture(scope="session")
def cases(make_cases):
    return make_cases()
