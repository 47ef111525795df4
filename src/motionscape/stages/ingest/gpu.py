"""Decoding on an NVIDIA GPU, for the videos that it decodes just as the processor does."""

import itertools
from pathlib import Path

import av
import numpy as np
from av.codec.hwaccel import HWAccel

from motionscape.core.arrays import Array
from motionscape.core.errors import InputError, RunError
from motionscape.video.picture import Picture
from motionscape.video.source import NO_PTS, SourceVideo

COMPARED_FRAMES, COMPARED_SIZE = 8, (128, 72)
ROUNDING = 2  # grey levels, since the GPU hands its frames over in another pixel format


class UnfitForGpuError(Exception):
    """The processor must decode this video instead, from its start."""


class GpuVideo(SourceVideo):
    """Gives one frame for each packet, in the order of their timestamps, or raises UnfitForGpuError."""

    def __init__(self, path: Path) -> None:
        try:
            super().__init__(path, hardware=HWAccel("cuda", allow_software_fallback=False))
        except RuntimeError as error:
            raise UnfitForGpuError("the GPU has no decoder for its codec") from error
        except (InputError, ValueError) as error:  # the processor has just opened this file
            raise RunError(
                f"ingest.decoder is cuda, but FFmpeg can't use a GPU: {error.__cause__ or error}. "
                "Check the driver with nvidia-smi, or set it to cpu."
            ) from error
        self._awaited: list[int | None] = []
        self._latest = NO_PTS

    def decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        frames = super().decode(packet)
        if frames is None or self.after_holes or (packet is not None and packet.is_corrupt):
            raise UnfitForGpuError("the GPU met damage, or a profile that it lacks")
        if packet is not None and not packet.is_discard:
            self._awaited.append(packet.pts)
        for frame in frames:
            if frame.pts is None or frame.pts <= self._latest or frame.pts not in self._awaited or frame.is_corrupt:
                raise UnfitForGpuError("its frames are damaged or out of order")
            self._awaited.remove(frame.pts)
            self._latest = frame.pts
        if any(packet is None or pts is None or pts < self._latest for pts in self._awaited):
            raise UnfitForGpuError("a packet gave no frame")
        return frames


def open_on_gpu(path: Path, threads: int) -> GpuVideo:
    with SourceVideo(path, threads) as on_cpu, GpuVideo(path) as on_gpu:
        (expected, wanted), (found, got) = _opening(on_cpu), _opening(on_gpu)
    if found != expected or np.abs(got - wanted).max(initial=0) > ROUNDING:
        raise UnfitForGpuError("its first frames differ from the processor's")
    return GpuVideo(path)


def _opening(source: SourceVideo) -> tuple[list[tuple[int | None, Picture]], Array]:
    """What the first frames are, and what they look like once converted."""
    facts, images = [], []
    for frame in itertools.islice(source.frames(), COMPARED_FRAMES):
        facts.append((frame.pts, picture := Picture.of(frame, source.stream)))
        images += [small.to_ndarray() for small in picture.convert([frame], COMPARED_SIZE)]
    return facts, np.array(images, int)
