"""Writes a source's proxy, frame table and description."""

import itertools
import math
from array import array
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.frame import PictureType

from motionscape.core.arrays import Array
from motionscape.core.errors import InputError
from motionscape.core.files import link, read_json, sha256, write_json
from motionscape.core.hashing import digest
from motionscape.core.layout import VideoFiles
from motionscape.core.progress import console, progress
from motionscape.core.store import PROXIES, Store
from motionscape.core.versions import VERSIONS
from motionscape.records.proxy import PROXY_KEY_INTERVAL, PROXY_TICKS_PER_FRAME, FrameTable, VideoInfo, luma
from motionscape.stages.ingest.bars import black_bars
from motionscape.stages.ingest.decoding import DecodeLog
from motionscape.stages.ingest.gpu import UnfitForGpuError, open_on_gpu
from motionscape.stages.ingest.projection import tagged_projection
from motionscape.video.picture import BT601, UNSPECIFIED, Picture
from motionscape.video.source import MAX_FPS, SourceVideo
from motionscape.video.source_io import FileStamp, reading
from motionscape.video.writer import BT709

# One thread, so that the pixels don't depend on how many the job was given.
PROXY_ENCODING = {"preset": "ultrafast", "qp": "17", "g": str(PROXY_KEY_INTERVAL), "threads": "1"}
MIN_SIDE = 16
UNSEEN_BLOCKS_SHRINK = 16  # in area; shrunk this much, a source shows no edges of its codec's blocks


def ingest(
    source: Path,
    files: VideoFiles,
    store: Store,
    proxy_pixels: int,
    threads: int = 1,
    details: dict[str, str | None] | None = None,
    decoder: str = "cpu",
) -> None:
    stamp = FileStamp(source)
    with reading(source):
        content_hash = sha256(source)
    key = digest(proxy_pixels, decoder, VERSIONS["ingest"], av.__version__)
    decoding_threads = threads + (threads > 1)  # at any time, about one is waiting for a frame that another holds

    def write(folder: Path, decoder: str = decoder) -> None:
        folder.mkdir(exist_ok=True)
        info = VideoInfo(content_hash, proxy_key=digest(key, decoder), decoder=decoder)
        try:
            with (open_on_gpu if decoder == "cuda" else SourceVideo)(source, decoding_threads) as video:
                _decode(video, VideoFiles(folder), info, proxy_pixels)
        except UnfitForGpuError as reason:
            console.info(f"decoding on the processor: {reason}")
            write(folder, "cpu")
        except InputError as fault:
            write_unreadable(VideoFiles(folder), str(fault), content_hash)
        stamp.check()  # or this would be stored under the hash of other content

    stored = VideoFiles(store.fetch(PROXIES, content_hash, key, "", write))
    # Not hard links: a second copy of the video would give this one's files a new date, and rerun its jobs.
    link(stored.proxy, files.proxy, symbolic=True)
    FrameTable.load(stored.frames).save(files.frames)
    info = read_json(stored.info, VideoInfo)
    write_json(files.info, VideoInfo, replace(info, details=info.details | (details or {})))


def write_unreadable(files: VideoFiles, fault: str, content_hash: str = "", stage: str = "ingest") -> None:
    """A video of no frames, which every later stage passes over and the dataset lists as rejected."""
    none = np.zeros(0, bool)
    FrameTable(np.zeros(1), np.zeros(0, int), none, none, np.zeros((0, 4), np.int16)).save(files.frames)
    write_json(files.info, VideoInfo, VideoInfo(content_hash, fault=fault, fault_stage=stage))
    files.proxy.write_bytes(b"")


def proxy_size(size: tuple[int, int], pixels: int) -> tuple[int, int]:
    shrink = min(1.0, math.sqrt(pixels / math.prod(size)))
    width, height = (max(2, 2 * round(length * shrink / 2)) for length in size)
    return width, height


def _decode(source: SourceVideo, files: VideoFiles, info: VideoInfo, proxy_pixels: int) -> None:
    if source.stream.width * source.stream.height >= UNSEEN_BLOCKS_SHRINK * proxy_pixels:
        # Only in frames that no other is predicted from, so that the difference can't add up.
        source.stream.codec_context.options = {"skip_loop_filter": "noref"}
    log = DecodeLog(source)
    frames = iter(progress(log.frames(), source.stream.frames, "frames"))
    if (first := next(frames, None)) is None:
        raise InputError("no frame could be decoded")
    picture = Picture.of(first, source.stream)
    if min(picture.size) < MIN_SIDE:
        raise InputError(f"the picture is under {MIN_SIDE} pixels a side")
    size, info = proxy_size(picture.size, proxy_pixels), replace(info, projection=tagged_projection(first))
    bars = _write_proxy(files.proxy, picture.convert(itertools.chain([first], frames), size), size, picture)
    edges_s, breaks = log.edges_s(), np.isin(np.arange(len(bars)), log.new_shapes)
    if len(bars) > 1 and len(bars) / edges_s[-1] > MAX_FPS * 1.001:
        raise InputError(f"the frame rate is over the limit of {MAX_FPS} fps")
    FrameTable(edges_s, np.array(log.pts), log.damaged(), breaks, bars).save(files.frames)
    details: dict[str, str | None] = {"source_codec": source.stream.codec_context.codec.canonical_name}
    write_json(
        files.info, VideoInfo, replace(info, size=picture.size, proxy_size=size, frame_count=len(bars), details=details)
    )


def _write_proxy(path: Path, frames: Iterable[av.VideoFrame], size: tuple[int, int], picture: Picture) -> Array:
    """Returns each frame's black bars. The proxy's timestamps count frames; real times are in the frame table."""
    bars = array("h")
    time_base = Fraction(1, 30 * PROXY_TICKS_PER_FRAME)
    with av.open(str(path), "w", "mp4") as container:
        stream = container.add_stream("libx264", 30, options=PROXY_ENCODING, time_base=time_base)
        stream.width, stream.height = size
        matrix = picture.colour[0]
        as_players_guess = BT709 if min(picture.size) > 576 or max(picture.size) >= 1280 else BT601
        stream.codec_context.colorspace = as_players_guess if matrix == UNSPECIFIED else matrix
        for number, frame in enumerate(frames):
            bars.extend(black_bars(luma(frame)))
            frame.pts, frame.time_base, frame.pict_type = number * PROXY_TICKS_PER_FRAME, time_base, PictureType.NONE
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return np.array(bars, np.int16).reshape(-1, 4)
