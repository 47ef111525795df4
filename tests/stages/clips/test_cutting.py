import random

import av
import numpy as np
import pytest
from support import formats, numbered, readers

from motionscape.config.curation import ClipSettings
from motionscape.core.files import sha256
from motionscape.stages.clips.cutting import write_clip
from motionscape.stages.clips.seeking import NumberedSource
from motionscape.timeline import Span

COPYING = ClipSettings()


def cut(path, proxy, span, settings=COPYING):
    clip = path.with_name(f"clip-{span.start_frame}-{span.end_frame}.mp4")
    with NumberedSource(path, proxy.table.pts, 1) as source:
        return clip, write_clip(clip, source, span, proxy.timeline.steady_rate(span), settings)


@pytest.mark.parametrize("name", formats.KINDS)
def test_every_kind_of_source_gives_the_same_clips(name, tmp_path, ingested):
    path = formats.make(name, tmp_path)
    proxy = ingested(path)
    assert proxy.info.size == numbered.SIZE
    assert proxy.timeline.time_s == pytest.approx(formats.KINDS[name][2], abs=1e-3)
    assert not proxy.table.damaged.any()
    analysed = list(proxy.rgb(proxy.timeline.whole.frames))
    assert list(map(numbered.read_number, analysed)) == list(range(formats.COUNT))
    assert analysed[40][-12, -20].tolist() == pytest.approx(numbered.COLOUR, abs=6)

    for span in Span(7, 62), Span(0, 23), Span(49, 72):
        clip, _ = cut(path, proxy, span)
        order = random.Random(0).sample(range(len(span)), 12)
        for read in readers.in_pyav, readers.in_opencv, readers.in_decord:
            assert read(clip, order) == (list(span.frames), [span.frames[index] for index in order]), read.__name__
        for number, image in zip(span.frames, numbered.decode(clip), strict=True):
            assert np.abs(image - numbered.picture(number).astype(int)).mean() < 5
        assert image[-12, -20].tolist() == pytest.approx(numbered.COLOUR, abs=6)
        with av.open(str(clip)) as container:
            (stream,) = container.streams
            assert (stream.codec_context.name, stream.pix_fmt) == ("h264", "yuv420p")
            assert "location" not in container.metadata


@pytest.mark.parametrize("name", ["plain", "many_b_frames", "matroska", "transport_stream"])
def test_frames_from_the_first_key_frame_on_are_copied_untouched(name, tmp_path, ingested):
    path = formats.make(name, tmp_path)
    clip, copied = cut(path, ingested(path), Span(7, 62))
    assert copied.start_frame <= 24 and copied.end_frame >= 54
    assert np.array_equal(numbered.decode(clip)[copied.shifted(-7).rows], numbered.decode(path)[copied.rows])


def test_every_start_and_end_around_a_key_frame(tmp_path, ingested):
    path = formats.make("many_b_frames", tmp_path)
    proxy = ingested(path)
    spans = [Span(start, 24 + length) for start in (22, 23, 24) for length in range(1, 12)] + [Span(25, 26)]
    with NumberedSource(path, proxy.table.pts, 2) as source:
        for span in spans:
            write_clip(tmp_path / "clip.mp4", source, span, proxy.timeline.steady_rate(span), COPYING)
            assert numbered.numbers(tmp_path / "clip.mp4") == list(span.frames)


def test_copying_can_be_switched_off(tmp_path, ingested):
    path = formats.make("plain", tmp_path)
    clip, copied = cut(path, ingested(path), Span(7, 62), ClipSettings(copy_frames=False))
    assert not copied and numbered.numbers(clip) == list(range(7, 62))


def test_the_same_frames_give_the_same_bytes_whatever_the_memory_held(tmp_path, ingested):
    path, sums = formats.make("plain", tmp_path), set()
    proxy, rng = ingested(path), np.random.default_rng(0)
    for _ in range(5):
        litter = [rng.bytes(size) for size in rng.integers(1000, 100_000, 80)]
        del litter
        sums.add(sha256(cut(path, proxy, Span(7, 62), ClipSettings(copy_frames=False))[0]))
    assert len(sums) == 1


def test_user_data_in_the_stream_is_not_copied(tmp_path, ingested):
    path = formats.make("plain", tmp_path)
    clip, copied = cut(path, ingested(path), Span(0, 48))
    in_user_data = b"www.videolan.org"  # x264 signs a stream where cameras put their position
    assert len(copied) == 48 and in_user_data in path.read_bytes() and in_user_data not in clip.read_bytes()


def test_frames_hidden_by_an_edit_list_are_not_counted(tmp_path, ingested):
    path = numbered.write(tmp_path / "trimmed.mp4", numbered.pictures(72), times=(np.arange(72) - 10) / 30)
    proxy = ingested(path)
    assert numbered.numbers(path)[0] == 10 and len(proxy.timeline) == 62
    for span in Span(0, 62), Span(5, 50):
        assert numbered.numbers(cut(path, proxy, span)[0]) == list(span.shifted(10).frames)


@pytest.mark.parametrize("name", ["aerial/tropical_lagoon_long.mp4", "aerial/coast_cliffs_gopro_karma.mp4"])
def test_real_tags_and_telemetry_stay_behind(name, test_data, tmp_path, ingested):
    path = tmp_path / "source.mp4"
    path.symlink_to(test_data / "footage" / name)
    clip, _ = cut(path, ingested(path), Span(5, 65))
    with av.open(str(clip)) as container:
        assert [stream.type for stream in container.streams] == ["video"]
        assert set(container.metadata) <= {"major_brand", "minor_version", "compatible_brands", "encoder"}
        assert set(container.streams[0].metadata) <= {"language", "handler_name", "vendor_id", "encoder"}
    assert not any(mark in clip.read_bytes() for mark in (b"GPS5", b"gpmd", b"\xa9xyz", b"GoPro"))
