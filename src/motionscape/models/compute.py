"""Which device a model runs on, and in what precision."""

from dataclasses import dataclass

import torch

from motionscape.core.errors import RunError
from motionscape.models.gpus import claim_gpu


@dataclass(frozen=True)
class Compute:
    device: torch.device
    dtype: torch.dtype

    @property
    def description(self) -> dict[str, str]:
        return {"device": self.device.type, "precision": str(self.dtype).removeprefix("torch.")}


def choose_compute(device: str = "auto", precision: str = "auto") -> Compute:
    """Precision is reduced only where the hardware has it: emulated, it is slower than float32."""
    if device != "cpu" and torch.cuda.is_available():
        gpus = range(torch.cuda.device_count())
        torch.cuda.set_device(claim_gpu(tuple(str(torch.cuda.get_device_properties(index).uuid) for index in gpus)))
        return Compute(
            torch.device("cuda", torch.cuda.current_device()), torch.float16 if precision == "auto" else torch.float32
        )
    if device == "cuda":
        cause = f"CUDA {torch.version.cuda} finds no usable device" if torch.version.cuda else "it is a CPU-only build"
        raise RunError(
            f"This job should run on a GPU, but PyTorch {torch.__version__} can't use one: {cause}. "
            "Check the driver with nvidia-smi, or set device=cpu."
        )
    has_bfloat16 = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    return Compute(torch.device("cpu"), torch.bfloat16 if precision == "auto" and has_bfloat16 else torch.float32)
