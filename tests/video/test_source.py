import errno
import os
from fractions import Fraction

import av
import pytest
from support import numbered
from support.failing_disk import fail_reads

from motionscape.config.curation import ClipSettings
from motionscape.core.errors import RunError
from motionscape.stages.clips.cutting import write_clip
from motionscape.stages.clips.seeking import NumberedSource
from motionscape.stages.ingest import stage
from motionscape.timeline import Span
from motionscape.video.source import SourceVideo

FRAMES = 60


def video(folder, name="a.mp4"):
    muxing = {"movflags": "+faststart"} if name.endswith(".mp4") else None
    return numbered.write(folder / name, numbered.pictures(FRAMES), options={"crf": "1"}, muxing=muxing)


@pytest.mark.parametrize("share", [0, 0.7], ids=["at open", "midway"])
@pytest.mark.parametrize(
    ("name", "code"),
    [("a.mp4", errno.EIO), ("a.mkv", errno.ESTALE), ("a.ts", errno.ETIMEDOUT), ("a.h264", errno.EACCES)],
)
def test_a_failed_read_is_not_stored_and_the_next_run_gets_it_all(name, code, share, tmp_path, ingested, monkeypatch):
    path = video(tmp_path, name)
    disk = fail_reads(monkeypatch, path, code, int(share * path.stat().st_size))
    with pytest.raises(RunError, match=f"{name} could not be read: {os.strerror(code)}"):
        ingested(path)
    disk.is_failing = False
    assert len(ingested(path).timeline) == FRAMES


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_file_that_shrinks_while_it_is_read_has_not_just_ended(name, tmp_path):
    path = numbered.write(tmp_path / name, numbered.pictures(300), options={"crf": "1", "preset": "ultrafast"})
    with SourceVideo(path) as source, pytest.raises(RunError, match="became shorter"):
        os.truncate(path, path.stat().st_size * 9 // 10)
        list(source.packets())


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_file_that_shrinks_once_hashed_is_not_stored_under_that_hash(share, tmp_path, ingested, monkeypatch):
    path = video(tmp_path)
    whole, sha256 = path.read_bytes(), stage.sha256
    with monkeypatch.context() as patch, pytest.raises(RunError, match="changed meanwhile"):
        patch.setattr(stage, "sha256", lambda path: (sha256(path), os.truncate(path, int(share * len(whole))))[0])
        ingested(path)
    path.write_bytes(whole)
    assert len(ingested(path).timeline) == FRAMES


@pytest.mark.parametrize("copy_frames", [True, False])
def test_a_failed_read_while_cutting_names_its_cause(copy_frames, tmp_path, ingested, monkeypatch):
    path = video(tmp_path)
    proxy = ingested(path)
    with NumberedSource(path, proxy.table.pts, 1) as source, pytest.raises(RunError, match="Input/output error"):
        fail_reads(monkeypatch, path, errno.EIO)
        write_clip(tmp_path / "clip.mp4", source, Span(40, 60), Fraction(30), ClipSettings(copy_frames=copy_frames))
    path.write_bytes(b"")
    with pytest.raises(RunError, match="it was a video before"):
        NumberedSource(path, proxy.table.pts, 1)


@pytest.mark.parametrize("cover_first", [True, False])
def test_a_cover_picture_larger_than_the_video_is_passed_over(cover_first, tmp_path, ingested):
    tracks = [("mjpeg", "yuvj420p", (640, 480), 1), ("libx264", "yuv420p", numbered.SIZE, 20)]
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        streams = {
            container.add_stream(codec, 30, width=size[0], height=size[1], pix_fmt=pixels): (size, count)
            for codec, pixels, size, count in (tracks if cover_first else tracks[::-1])
        }
        for stream, (size, count) in streams.items():
            for image in numbered.pictures(count, size):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
            container.mux(stream.encode())
    proxy = ingested(tmp_path / "a.mkv")
    assert (len(proxy.timeline), proxy.info.size) == (20, numbered.SIZE)


def test_text_is_not_drawn_as_a_video(tmp_path, ingested):
    (tmp_path / "notes.nfo").write_text("flights/a.mp4\n" * 400)
    assert "not a video" in ingested(tmp_path / "notes.nfo").info.fault
