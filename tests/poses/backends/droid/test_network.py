import numpy as np
import pytest
import torch
from support.droid import seeded_tensors
from torch.nn import functional

from motionscape.models.compute import Compute
from motionscape.poses.backends.droid.checkpoint import load_network
from motionscape.poses.backends.droid.correlation import look_up


# Half precision is judged against each output's largest value.
@pytest.mark.parametrize(("dtype", "share"), [(torch.float32, 0), (torch.float16, 0.01), (torch.bfloat16, 0.08)])
def test_outputs_are_those_of_the_released_network(test_data, tmp_path, dtype, share):
    rows = (line.split("\t") for line in (test_data / "droid" / "tensors.tsv").read_text().splitlines()[1:])
    torch.save(seeded_tensors({name: tuple(map(int, shape.split("x"))) for name, shape in rows}), tmp_path / "w.pth")
    network = load_network(tmp_path / "w.pth", Compute(torch.device("cpu"), dtype))
    reference = {name: torch.from_numpy(values) for name, values in np.load(test_data / "droid/reference.npz").items()}
    rgb, source, target, coords, motion = map(reference.pop, ("rgb", "source", "target", "coords", "motion"))

    features, (hidden, context) = network.fnet(rgb), network.hidden_and_context(rgb)
    correlation = look_up(features[source], features[target], coords.permute(0, 3, 1, 2))
    hidden_next, delta, confidence = network.update(hidden[source], context[source], correlation, motion)
    ours = {"features": features, "hidden": hidden, "context": context, "correlation": correlation}
    ours |= {"hidden_next": hidden_next, "damping": network.update.agg(hidden_next, source)}
    ours |= {"delta": delta.permute(0, 2, 3, 1), "confidence": confidence.permute(0, 2, 3, 1)}

    assert ours.keys() == reference.keys()
    for name, wanted in reference.items():
        torch.testing.assert_close(
            ours[name].float(), wanted, rtol=0, atol=share * wanted.abs().max() or 1e-3, msg=name
        )


@pytest.mark.parametrize("shape", [(16, 24), (17, 19)])
def test_look_up_samples_the_pooled_volume_with_zeros_outside(shape):
    generator = torch.Generator().manual_seed(0)
    source, target = torch.randn(2, 3, 128, *shape, generator=generator)
    coords = 50 * torch.rand(3, 2, *shape, generator=generator) - 15
    coords[0, :, 0, :3] = torch.tensor([[-1e6, 0, 1e6], [0, 0, 1e6]])

    volume = torch.einsum("ecp,echw->ephw", source.flatten(2), target).flatten(0, 1)[:, None] / 16
    offsets, levels = torch.cartesian_prod(*[torch.arange(-3.0, 4)] * 2), []
    for level in range(4):
        places = coords.permute(0, 2, 3, 1).reshape(-1, 1, 1, 2) / 2**level + offsets
        places = (2 * places + 1) / torch.tensor(volume.shape[:1:-1]) - 1
        levels.append(functional.grid_sample(volume, places, align_corners=False).view(3, *shape, 49))
        volume = functional.avg_pool2d(volume, 2)
    wanted = torch.cat(levels, 3).permute(0, 3, 1, 2)

    torch.testing.assert_close(look_up(source, target, coords), wanted, rtol=0, atol=1e-4)
    # As on a GPU, where all edges go at once.
    torch.testing.assert_close(look_up(source, target, coords, at_once=True), wanted, rtol=0, atol=1e-4)
