"""The kinds of video that people really have, each as a small numbered file that should come out like a plain one."""

import functools
from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace
from support.numbered import SIZE, pictures, write

COUNT = 72
X265 = {"crf": "16", "preset": "ultrafast", "x265-params": "keyint=24:log-level=none:pools=none"}
VARIABLE_TIMES = np.cumsum([0, *np.where(np.arange(COUNT - 1) // 12 % 2, 1 / 15, 1 / 60)])
KINDS = {}  # name: (suffix, writer, each frame's time)


def kind(name, suffix=".mp4", fps=30, times=None, images=None, **arguments):
    def writer(path):
        return write(path, images() if images else pictures(COUNT), fps, times=times, **arguments)

    KINDS[name] = suffix, writer, np.arange(COUNT) / float(fps) if times is None else times - times[0]


def make(name, folder):
    suffix, writer, _ = KINDS[name]
    writer(folder / f"{name}{suffix}")
    return folder / f"{name}{suffix}"


def _turned(degrees, mirrored=False):
    def images():
        return (np.rot90(image[:, ::-1] if mirrored else image, -degrees // 90) for image in pictures(COUNT))

    return {"images": images, "prepare": lambda _, stream: stream.set_display_rotation(degrees, hflip=mirrored)}


def _with_thumbnail_and_audio(path):
    plain = write(path.with_suffix(".plain.mp4"), pictures(COUNT))
    with av.open(str(plain)) as source, av.open(str(path), "w") as container:
        thumbnail = container.add_stream("mjpeg", 1, width=640, height=480, pix_fmt="yuvj420p")
        sound = container.add_stream("aac", 8000, layout="mono")
        video = container.add_stream_from_template(source.streams.video[0])
        container.metadata.update(location="+48.8577+002.2950/", title="LATIN-ONE")
        container.mux(thumbnail.encode(av.VideoFrame(640, 480, "yuvj420p")) + thumbnail.encode())
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 16000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux(sound.encode(silence) + sound.encode())
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = video
                container.mux(packet)
    plain.unlink()
    path.write_bytes(path.read_bytes().replace(b"LATIN-ONE", "Côte d'Àz".encode("latin-1")))


def _joined(path, second_size=SIZE, second_start=COUNT // 2):
    """Two recordings in one transport stream, as `cat` makes it."""
    half, everything = COUNT // 2, list(pictures(COUNT))
    second = [cv2.resize(image, second_size, interpolation=cv2.INTER_AREA) for image in everything[half:]]
    parts = [(everything[:half], 0), (second, second_start)]
    path.write_bytes(
        b"".join(write(path, images, times=1 + (start + np.arange(half)) / 30).read_bytes() for images, start in parts)
    )


kind("plain")
kind("no_b_frames", options={"profile": "baseline"})
kind("many_b_frames", options={"x264-params": "bframes=8:b-adapt=0:b-pyramid=normal"})
kind("open_gop", options={"x264-params": "open-gop=1:bframes=3:b-adapt=0:scenecut=0"})
kind("one_gop", options={"g": "999", "x264-params": "scenecut=0"})
kind("intra_refresh", options={"x264-params": "intra-refresh=1"})
kind("matroska", ".mkv", fps=Fraction(30000, 1001))
kind("transport_stream", ".ts")
kind("avi", ".avi")
kind("raw_h264", ".h264")
kind("fragmented", muxing={"movflags": "frag_keyframe+empty_moov"})
kind("hevc", codec="libx265", options=X265)
kind("ten_bit", codec="libx265", pix_fmt="yuv420p10le", options=X265)
kind(
    "vp9",
    ".webm",
    codec="libvpx-vp9",
    options={"crf": "12", "b": "0", "deadline": "realtime", "cpu-used": "8", "g": "24"},
)
kind(
    "vp9_without_duration",
    ".webm",
    codec="libvpx-vp9",
    muxing={"live": "1"},
    options={"deadline": "realtime", "b": "2M"},
)
kind("av1", codec="libsvtav1", options={"crf": "12", "preset": "12", "g": "24", "svtav1-params": "lp=1"})
kind("prores", ".mov", codec="prores_ks", pix_fmt="yuv422p10le")
kind("mpeg2", ".mpg", codec="mpeg2video", options={"b": "4M", "bf": "2"})
kind("motion_jpeg", ".avi", codec="mjpeg", pix_fmt="yuvj422p", full_range=True, options={"b": "8M"})
kind("film_rate", fps=Fraction(24000, 1001))
kind("fps_120", fps=120)
kind("variable_rate", times=VARIABLE_TIMES)
kind("late_start", times=3600 + np.arange(COUNT) / 30)
kind("bt709", matrix=Colorspace.ITU709)
kind("bt601", matrix=Colorspace.ITU601)
kind("full_range", matrix=Colorspace.ITU709, full_range=True)
kind("turned_90", **_turned(90))
kind("turned_180", **_turned(180))
kind("turned_270", **_turned(-90))
kind("mirrored", **_turned(0, mirrored=True))
kind("turned_and_mirrored", **_turned(90, mirrored=True))
kind(
    "anamorphic",
    images=lambda: (cv2.resize(image, (144, SIZE[1]), interpolation=cv2.INTER_AREA) for image in pictures(COUNT)),
    prepare=lambda _, stream: setattr(stream.codec_context, "sample_aspect_ratio", Fraction(4, 3)),
)
kind(
    "odd_size",
    pix_fmt="yuv444p",
    images=lambda: (np.pad(image, ((0, 1), (0, 1), (0, 0)), "edge") for image in pictures(COUNT)),
)
kind("interlaced", options={"x264-params": "tff=1", "flags": "+ildct"})
KINDS["thumbnail_audio_and_tags"] = ".mov", _with_thumbnail_and_audio, np.arange(COUNT) / 30
KINDS["size_change"] = ".ts", functools.partial(_joined, second_size=(384, 224)), np.arange(COUNT) / 30
KINDS["timestamps_restart"] = ".ts", functools.partial(_joined, second_start=0), np.arange(COUNT) / 30
