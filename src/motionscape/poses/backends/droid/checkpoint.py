"""Fetching and loading the published `droid.pth`."""

from pathlib import Path

import torch
from platformdirs import user_cache_path

from motionscape.core.errors import RunError
from motionscape.core.files import atomic
from motionscape.models.compute import Compute
from motionscape.models.weights import Weights, local_weights
from motionscape.poses.backends.droid.network import Network

AUTHORS_LINK = "https://drive.google.com/uc?id=1PpqVt1H4maBa_GbPJp4NwxRsd9jk-elh"
SPARE_CHANNELS = ("update.weight.2.", "update.delta.2.")  # these layers were published with an unused output
ON_HOST = Compute(torch.device("cpu"), torch.float32)


def fetch_checkpoint(path: Path | None, url: str = AUTHORS_LINK) -> Weights:
    """The user's file, or the authors' in the cache that all runs share. Either is loaded once, to fail early."""
    if path is None:
        path = user_cache_path("motionscape") / "droid.pth"
        if not path.exists():
            _download(url, path)
    load_network(path)
    return local_weights(path)


def _download(url: str, path: Path) -> None:
    import gdown

    try:
        with atomic(path) as partial, partial.open("wb", buffering=0) as file:
            gdown.download(url, file, quiet=True, use_cookies=False, timeout=60)
            load_network(partial)  # over its quota, Google Drive answers with a web page
    except Exception as error:
        cause = "What arrived is not the checkpoint." if isinstance(error, RunError) else " ".join(str(error).split())
        raise RunError(
            f"Could not download DROID-SLAM's weights. Fetch droid.pth from {url} and set pose.weights to it. {cause}"
        ) from error


def load_network(path: Path, compute: Compute = ON_HOST) -> Network:
    if not path.is_file():
        raise RunError(f"pose.weights: there is no file {path}.")
    broken = f"{path} is not DROID-SLAM's checkpoint"
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        tensors = {name.removeprefix("module."): tensor for name, tensor in saved.items()}
    except OSError as error:
        raise RunError(f"{broken}, or can't be read: {error.strerror}.") from error
    except Exception as error:
        raise RunError(f"{broken}: it is cut short, or holds something other than named tensors.") from error

    network, state = Network(), {}
    for name, wanted in network.state_dict().items():
        if not isinstance(tensor := tensors.get(name), torch.Tensor):
            raise RunError(f"{broken}: it lacks the tensor {name}.")
        state[name] = tensor[:2] if name.startswith(SPARE_CHANNELS) and tensor.ndim else tensor
        if state[name].shape != wanted.shape:
            raise RunError(f"{broken}: {name} has the shape {tuple(tensor.shape)}, not {tuple(wanted.shape)}.")
        if not state[name].isfinite().all():
            raise RunError(f"{broken}: {name} holds values that are not finite.")
    network.load_state_dict(state)
    return network.placed(compute)
