import pytest
import torch
from support.droid import seeded_tensors


@pytest.fixture(scope="session")
def seeded_checkpoint(tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "droid.pth"
    torch.save(seeded_tensors(), path)
    return path
