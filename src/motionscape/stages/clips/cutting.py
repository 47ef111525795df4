"""Writes one clip. Of an H.264 source, only the frames before its first key frame and a few at its end are encoded."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import av
from av.codec.context import Flags
from av.video.frame import PictureType
from av.video.reformatter import ColorRange

from motionscape.config.curation import ClipSettings
from motionscape.core.errors import RunError
from motionscape.core.progress import progress
from motionscape.stages.clips import h264
from motionscape.stages.clips.seeking import NumberedSource
from motionscape.timeline import Span
from motionscape.video.writer import REPEATABLE_X264

X264_REORDER = 2
KEY_FRAME_EVERY_S = 2  # training reads clips at random places

Coded = tuple[int, bool, bytes]  # a frame's number in the source, whether it is a key frame, and its data


@dataclass(frozen=True)
class Copy:
    """Frames whose packets stand together in the source and refer to no other frame."""

    span: Span
    reorder: int = 0  # the most by which one is decoded later than its place
    parameter_sets: list[bytes] = field(default_factory=list)


def write_clip(path: Path, source: NumberedSource, span: Span, rate: Fraction, settings: ClipSettings) -> Span:
    """At a steady `rate`, because loaders such as OpenCV seek by it. Returns the frames that were copied."""
    copy = _plan_copy(source, span) if settings.copy_frames else None
    copy = copy or Copy(Span(span.end_frame, span.end_frame))
    head, tail = Span(span.start_frame, copy.span.start_frame), Span(copy.span.end_frame, span.end_frame)
    delay = max(X264_REORDER, copy.reorder)
    with av.open(str(path), "w", "mp4", options={"movflags": "+faststart"}) as container:
        stream = container.add_stream("libx264", rate)
        _open_encoder(stream.codec_context, source, rate, settings)
        own_sets = h264.Packaging.of(stream.codec_context.extradata or b"").parameter_sets
        stream.codec_context.extradata = h264.join(sorted([*copy.parameter_sets, *own_sets], key=h264.kind))
        coded = itertools.chain(
            _encoded(source, head, rate, settings), _copied(source, copy.span), _encoded(source, tail, rate, settings)
        )
        written = 0
        for number, is_key, data in progress(coded, len(span), "frames"):
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.is_keyframe = stream, 1 / rate, is_key
            packet.pts, packet.dts, packet.duration = number - span.start_frame, written - delay, 1
            container.mux(packet)
            written += 1
    if written != len(span):
        raise RunError(f"{source.path} gave {written} frames for a clip of {len(span)}.")
    return copy.span


def _plan_copy(source: NumberedSource, span: Span) -> Copy | None:
    decoder = source.video.stream.codec_context
    if not (decoder.name == "h264" and source.is_seekable and source.is_published_as_decoded):
        return None
    packaging = h264.Packaging.of(source.extradata)
    if not packaging.parameter_sets or h264.OWN_PARAMETERS_ID in map(h264.parameters_id, packaging.parameter_sets):
        return None
    start, latest, reorder, copy = None, 0, 0, None
    for packet in source.packets_from(span.start_frame):
        number, units = source.number(packet.pts), packaging.picture_units(bytes(packet))
        if packet.has_sidedata("new_extradata") or not all(_fits(unit, packaging) for unit in units):
            break
        if number is not None and number >= span.end_frame:
            break
        if start is None:
            # Other key frames may be followed by frames that refer to ones before them.
            if number is None or number < span.start_frame or h264.IDR_SLICE not in map(h264.kind, units):
                continue
            start = place = number
        if number is None or number < start:
            break
        latest, reorder = max(latest, number), max(reorder, place - number)
        if latest == place:
            copy = Copy(Span(start, latest + 1), reorder, packaging.parameter_sets)
        place += 1
    return copy


def _fits(unit: bytes, packaging: h264.Packaging) -> bool:
    if h264.kind(unit) == h264.SEQUENCE_PARAMETERS:
        return unit in packaging.parameter_sets
    return h264.kind(unit) != h264.PICTURE_PARAMETERS or h264.parameters_id(unit) != h264.OWN_PARAMETERS_ID


def _copied(source: NumberedSource, span: Span) -> Iterator[Coded]:
    if not span:
        return
    packaging = h264.Packaging.of(source.extradata)
    packets = source.packets_from(span.start_frame)
    packets = itertools.dropwhile(lambda packet: source.number(packet.pts) != span.start_frame, packets)
    for packet in itertools.islice(packets, len(span)):
        units = packaging.picture_units(bytes(packet))
        yield source.number(packet.pts) or 0, packet.is_keyframe, h264.join(units)


def _encoded(source: NumberedSource, span: Span, rate: Fraction, settings: ClipSettings) -> Iterator[Coded]:
    if not span:
        return
    encoder = av.CodecContext.create("libx264", "w")
    _open_encoder(encoder, source, rate, settings)
    frames = source.picture.convert(source.frames(span), source.picture.size)
    for number, frame in enumerate(itertools.chain(frames, [None]), span.start_frame):
        if frame is not None:
            frame.pts, frame.time_base, frame.pict_type = number, 1 / rate, PictureType.NONE
        for packet in encoder.encode(frame):
            yield packet.pts or 0, packet.is_keyframe, h264.join(h264.Packaging([], 0).picture_units(bytes(packet)))


def _open_encoder(
    encoder: av.VideoCodecContext, source: NumberedSource, rate: Fraction, settings: ClipSettings
) -> None:
    encoder.width, encoder.height = source.picture.size
    encoder.pix_fmt, encoder.color_range = "yuv420p", ColorRange.MPEG
    encoder.colorspace, encoder.color_primaries, encoder.color_trc = source.picture.colour
    encoder.framerate, encoder.time_base = rate, 1 / rate
    encoder.gop_size = max(12, round(KEY_FRAME_EVERY_S * rate))
    encoder.thread_count, encoder.thread_type = source.threads, "FRAME"
    encoder.flags |= Flags.global_header
    encoder.options = {
        "crf": str(settings.crf),
        "preset": settings.preset,
        "x264-params": f"sps-id={h264.OWN_PARAMETERS_ID}:{REPEATABLE_X264}",
    }
    encoder.open()
