"""Fingerprints that find a clip's frames in another copy of its source, and are far too few pixels to show them.

Whole-picture hashes can't tell neighbouring frames of slow footage apart. So a fingerprint is the brightness of
the few pixels of a thumbnail that change most, chosen anew for each block of frames.
"""

import base64
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np
import pyarrow as pa

from motionscape.core.arrays import Array, Image
from motionscape.core.store import Store
from motionscape.core.versions import VERSIONS
from motionscape.records.columns import Column
from motionscape.records.proxy import Proxy, luma
from motionscape.timeline import Span

# These numbers are part of the dataset's format.
WIDTH, HEIGHT = 128, 72
PROBES = 32
BLOCK = 16
MARGIN = 2  # frames on either side of a block that its probes also record, so that neighbours can be compared
TRACE = BLOCK + 2 * MARGIN
CELL = 8  # at most one probe in each square of this side

COLUMNS = [
    Column("fingerprints", pa.string(), f"The brightness of {PROBES} spots in each frame, by which it can be found."),
    Column("source_frames", pa.int64(), "The number of frames in the whole source."),
    Column("source_seconds", pa.float64(), "The duration of the whole source."),
]


@dataclass(frozen=True)
class Fingerprints:
    probes: Array  # blocks,PROBES: places in a flattened thumbnail
    traces: Array  # blocks,TRACE,PROBES: their brightness; the source's first and last frames repeat beyond its ends

    @classmethod
    def of(cls, thumbnails: Iterator[Image], frames: int) -> Self:
        """From the thumbnails of `traced_frames`."""
        probes, traces = [], []
        window = [next(thumbnails) for _ in range(2 * MARGIN)]
        for start in range(0, frames, BLOCK):
            inside = min(BLOCK, frames - start)
            window = window[-2 * MARGIN :] + [next(thumbnails) for _ in range(inside)]
            block = np.array(window)
            probes.append(_liveliest(block[MARGIN:-MARGIN]))
            trace = _rounded(block.reshape(len(block), -1)[:, probes[-1]])
            traces.append(np.pad(trace, [(0, BLOCK - inside), (0, 0)], "edge"))
        return cls(np.array(probes), np.array(traces))

    def to_text(self) -> str:
        steps = np.diff(self.traces, axis=1, prepend=np.uint8(0))  # small numbers, which compress well
        packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
        data = packer.compress(self.probes.astype("<u2").tobytes()) + packer.flush(zlib.Z_BLOCK)
        return base64.b64encode(data + packer.compress(steps.tobytes()) + packer.flush()).decode()

    @classmethod
    def from_text(cls, text: str, frames: int) -> Self:
        """Raises ValueError if these are not the fingerprints of so many frames."""
        blocks = -(-frames // BLOCK)
        size = blocks * PROBES * (2 + TRACE)
        try:
            data = zlib.decompressobj().decompress(base64.b64decode(text), max(size, 0) + 1)
        except zlib.error as error:
            raise ValueError("the fingerprints are damaged") from error
        if blocks < 1 or len(data) != size:
            raise ValueError("the fingerprints are of another number of frames")
        probes = np.frombuffer(data, "<u2", blocks * PROBES).reshape(blocks, PROBES)
        if probes.min() <= WIDTH or probes.max() >= WIDTH * (HEIGHT - 1) - 1:
            raise ValueError("the fingerprints are damaged")
        steps = np.frombuffer(data, np.uint8, offset=probes.nbytes).reshape(blocks, TRACE, PROBES)
        return cls(probes.astype(int), steps.cumsum(axis=1, dtype=np.uint8))


def fingerprint_columns(proxy: Proxy, span: Span, store: Store) -> dict[str, object]:
    def write(path: Path) -> None:
        frames = proxy.decode(traced_frames(span, len(proxy.timeline)))
        path.write_text(Fingerprints.of(map(thumbnail, frames), len(span)).to_text())

    key = span, proxy.info.proxy_key, VERSIONS["spans"]
    return {
        "fingerprints": store.fetch("fingerprints", proxy.info.content_hash, key, ".txt", write).read_text(),
        "source_frames": len(proxy.timeline),
        "source_seconds": proxy.timeline.seconds(proxy.timeline.whole),
    }


def traced_frames(span: Span, source_frames: int) -> Array:
    return np.clip(np.arange(span.start_frame - MARGIN, span.end_frame + MARGIN), 0, source_frames - 1)


def thumbnail(frame: av.VideoFrame) -> Image:
    """Of the whole frame, whatever its shape."""
    return np.asarray(cv2.resize(luma(frame), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA), np.uint8)


def _liveliest(block: Array) -> Array:
    change = np.abs(np.diff(block.astype(np.int16), axis=0)).sum(axis=0)
    change[[0, -1]] = change[:, [0, -1]] = -1  # a probe needs neighbours
    rows, columns = HEIGHT // CELL, WIDTH // CELL
    places = np.arange(change.size).reshape(rows, CELL, columns, CELL).swapaxes(1, 2).reshape(rows * columns, -1)
    best = places[np.arange(len(places)), change.ravel()[places].argmax(axis=1)]
    score = change.ravel()[best].astype(float)
    # Each twelfth of the picture gets one, so that a crop or a changed part shows.
    regions = np.arange(len(best)).reshape(3, rows // 3, 4, columns // 4).swapaxes(1, 2).reshape(12, -1)
    score[regions[np.arange(12), score[regions].argmax(axis=1)]] = np.inf
    return np.sort(best[np.argsort(-score, kind="stable")[:PROBES]])


def _rounded(trace: Array) -> Array:
    """Where frames differ much, coarse values tell them apart as well as fine ones, in fewer bits."""
    change = np.median(np.abs(np.diff(trace.astype(int), axis=0)))
    step = 2 ** int(np.log2(np.clip(change / 1.5, 1, 8)))
    return np.minimum(np.round(trace / step) * step, 256 - step).astype(np.uint8)
