"""In all but the last test the processor stands in for a GPU, with its pixel format and the mistakes it might make."""

import numpy as np
import pytest
import torch
from support import numbered

from motionscape.core.errors import RunError
from motionscape.core.layout import Layout
from motionscape.core.store import Store
from motionscape.records.proxy import Proxy, luma
from motionscape.stages.ingest import gpu
from motionscape.stages.ingest.stage import ingest
from motionscape.video.source import SourceVideo

FRAMES = 60


@pytest.fixture
def video(tmp_path):
    return numbered.write(tmp_path / "a.mp4", numbered.pictures(FRAMES, (768, 448)))


def ingested_by(decoder, video):
    layout = Layout(video.parent / decoder)
    ingest(video, layout.video("a"), Store(layout.store), 224 * 224, decoder=decoder)
    return Proxy(layout.video("a"))


def stand_in(monkeypatch, fault=lambda number, frame: [frame]):
    """`fault` gives what the GPU makes of a frame: any frames, or None for an error."""
    decode = SourceVideo.decode

    def on_either(source, packet):
        frames = decode(source, packet)
        if frames is None or not isinstance(source, gpu.GpuVideo):
            return frames
        made = [fault(round(frame.pts * source.time_base * 30), frame.reformat(format="nv12")) for frame in frames]
        return None if None in made else [frame for frames in made for frame in frames]

    monkeypatch.setattr(gpu, "HWAccel", lambda *_, **__: None)
    monkeypatch.setattr(SourceVideo, "decode", on_either)


def test_a_sound_gpu_gives_the_same_frames_and_is_recorded(video, monkeypatch):
    stand_in(monkeypatch)
    on_gpu, on_cpu = ingested_by("cuda", video), ingested_by("cpu", video)
    assert (on_gpu.info.decoder, on_cpu.info.decoder) == ("cuda", "cpu")
    assert on_gpu.info.proxy_key != on_cpu.info.proxy_key
    assert np.array_equal(on_gpu.table.pts, on_cpu.table.pts)
    for ours, theirs in zip(on_gpu.rgb(range(FRAMES)), on_cpu.rgb(range(FRAMES)), strict=True):
        assert np.abs(ours - theirs.astype(int)).mean() < 2  # each has the noise of its own encoding


def darkened(number, frame):
    luma(frame)[:] //= 2
    return [frame]


def mistagged(number, frame):
    frame.color_trc = 16
    return [frame]


@pytest.mark.parametrize(
    "fault",
    [
        lambda number, frame: [frame] * (number != 40),
        lambda number, frame: [frame] * (number != FRAMES - 1),
        lambda number, frame: [frame] * (1 + (number == 40)),
        lambda number, frame: None if number == 40 else [frame],
        lambda number, frame: None,
        darkened,
        mistagged,
    ],
    ids=["drops", "drops the last", "repeats", "fails midway", "lacks the profile", "darkens", "loses the tags"],
)
def test_after_any_mistake_the_processor_starts_again(fault, video, monkeypatch):
    stand_in(monkeypatch, fault)
    redone, on_cpu = ingested_by("cuda", video), ingested_by("cpu", video)
    assert redone.info.decoder == "cpu" and len(redone.timeline) == FRAMES
    assert redone.path.read_bytes() == on_cpu.path.read_bytes()


def test_a_codec_that_no_gpu_decodes_is_left_to_the_processor(tmp_path):
    proxy = ingested_by("cuda", numbered.write(tmp_path / "a.mkv", numbered.pictures(5), codec="ffv1"))
    assert proxy.info.decoder == "cpu" and len(proxy.timeline) == 5


def test_a_bad_file_is_still_a_fault_of_the_input(tmp_path):
    (tmp_path / "a.mp4").write_text("<html>404</html>")
    assert "not a video" in ingested_by("cuda", tmp_path / "a.mp4").info.fault


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_a_missing_gpu_is_a_fault_of_the_run(video):
    with pytest.raises(RunError, match="can't use a GPU"):
        ingested_by("cuda", video)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="this machine has no GPU")
def test_a_real_gpu_decodes_every_frame(video):
    proxy = ingested_by("cuda", video)
    assert proxy.info.decoder == "cuda"
    assert [numbered.read_number(image) for image in proxy.rgb(range(FRAMES))] == list(range(FRAMES))
