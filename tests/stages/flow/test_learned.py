"""Through the real ptlflow, on a seeded checkpoint. Runs where ptlflow is installed; see docs/flow.md."""

import numpy as np
import pytest

from motionscape.config.flow import FlowSettings
from motionscape.core.errors import RunError
from motionscape.stages.flow.estimator import ProxyFrames

ptlflow = pytest.importorskip("ptlflow", reason="ptlflow needs an environment of its own")
torch = pytest.importorskip("torch")
learned = pytest.importorskip("motionscape.stages.flow.learned")


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    torch.manual_seed(0)
    path = tmp_path_factory.mktemp("ptlflow") / "seeded.ckpt"
    torch.save({"state_dict": ptlflow.get_model("raft_small").state_dict()}, path)
    return path


def test_it_gives_what_the_library_gives_through_its_own_adapter(checkpoint, panning, ingested):
    import cv2
    from ptlflow.utils.io_adapter import IOAdapter

    settings = FlowSettings(backend="ptlflow", checkpoint=str(checkpoint))
    estimator = learned.PtlflowEstimator(settings, learned.fetch_checkpoint(settings), torch.device("cpu"))
    reference = ptlflow.get_model("raft_small", str(checkpoint)).eval()
    estimator.model.iters = reference.iters = 2
    proxy = ingested(panning[1])
    frames = ProxyFrames(proxy, proxy.picture_area(proxy.timeline.whole))

    [estimate] = estimator.estimate(frames, [0, 5])

    bgr = [cv2.resize(rgb, (854, 480), interpolation=cv2.INTER_CUBIC)[..., ::-1].copy() for rgb in frames.rgb([0, 5])]
    with torch.inference_mode():
        expected = reference(IOAdapter(reference.output_stride, (480, 854)).prepare_inputs(bgr))["flows"][0, 0]
    assert expected.abs().mean() > 0.1
    np.testing.assert_allclose(estimate.flow, expected.permute(1, 2, 0), atol=0.01)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"model": "rafts"}, "raft_small"), ({"checkpoint": "thing"}, "things"), ({"model": "raft"}, "state_dict")],
)
def test_weights_that_do_not_fit_stop_the_run(checkpoint, settings, cause):
    with pytest.raises(RunError, match=cause):
        learned.fetch_checkpoint(FlowSettings(**{"backend": "ptlflow", "checkpoint": str(checkpoint)} | settings))
