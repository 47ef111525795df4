import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def test_data():
    """Real footage and public ground truth, which belong to other people and so lie outside the project."""
    if not os.environ.get("MOTIONSCAPE_TEST_DATA"):
        pytest.skip("MOTIONSCAPE_TEST_DATA does not name a folder of real footage")
    return Path(os.environ["MOTIONSCAPE_TEST_DATA"]).absolute()


@pytest.fixture
def ingested(tmp_path):
    """Ingests a video file and returns its Proxy."""
    from motionscape.core.layout import Layout
    from motionscape.core.store import Store
    from motionscape.records.proxy import Proxy
    from motionscape.stages.ingest.stage import ingest

    def run(path, threads=1):
        layout = Layout(tmp_path / "ingested")
        ingest(path, layout.video(path.name), Store(layout.store), 640 * 480, threads)
        return Proxy(layout.video(path.name))

    return run
