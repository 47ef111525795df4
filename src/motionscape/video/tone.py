"""HDR and wide-gamut colour to SDR BT.709, as a look-up table for FFmpeg. Curves and constants are ITU-R BT.2100's."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import NamedTemporaryFile

import numpy as np

from motionscape.core.arrays import Array

PQ, HLG = 16, 18  # FFmpeg's codes
PAPER_WHITE_NITS = 203  # ITU-R BT.2408
KNEE = 0.5  # of paper white. Darker light is kept as it is, and brighter light is squeezed into what is left.
SDR_GAMMA = 2.4
TABLE_SIDE = 41
BT2020_LUMA = np.array([0.2627, 0.6780, 0.0593])
BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


def to_sdr(signal: Array, transfer: int, is_bt2020: bool) -> Array:
    """RGB signals (…,3) from 0 to 1. The curve is the same for every frame, so brightness never pumps."""
    light = _light(signal, transfer)
    light = np.maximum(light @ BT2020_TO_BT709.T if is_bt2020 else light, 0)
    if transfer in (PQ, HLG):
        peak = np.maximum(light.max(axis=-1, keepdims=True), KNEE)  # one gain for all three keeps the hue
        excess = (peak - KNEE) / (1 - KNEE)
        light = light * (KNEE + (1 - KNEE) * excess / (1 + excess)) / peak
    return np.minimum(light, 1) ** (1 / SDR_GAMMA)


@contextmanager
def cube_file(transfer: int, is_bt2020: bool) -> Iterator[str]:
    blue, green, red = np.meshgrid(*[np.linspace(0, 1, TABLE_SIDE)] * 3, indexing="ij")
    table = to_sdr(np.stack([red, green, blue], axis=-1).reshape(-1, 3), transfer, is_bt2020)
    with NamedTemporaryFile("w", suffix=".cube") as file:
        np.savetxt(file, table, "%.4f", header=f"LUT_3D_SIZE {TABLE_SIDE}", comments="")
        file.flush()
        yield file.name


def _light(signal: Array, transfer: int) -> Array:
    """As displayed, with paper white at 1."""
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        nits = 10000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
    elif transfer == HLG:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene * (scene @ BT2020_LUMA)[..., None] ** 0.2
    else:
        return signal**SDR_GAMMA
    return nits / PAPER_WHITE_NITS
