import av
import cv2
import numpy as np
import pytest
from support import formats, numbered

from motionscape.config.curation import ClipSettings
from motionscape.core.errors import RunError
from motionscape.core.files import sha256
from motionscape.records.proxy import Crop
from motionscape.stages.clips.cutting import write_clip
from motionscape.stages.clips.seeking import NumberedSource
from motionscape.stages.ingest.stage import proxy_size
from motionscape.timeline import Span, runs


def write_audio(path):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux(stream.encode(silence) + stream.encode())


def write_without_index(path):
    data = numbered.write(path, numbered.pictures(30)).read_bytes()
    path.write_bytes(data[: len(data) // 2])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("<html>404</html>"), "not a video"),
        (write_audio, "no video stream"),
        (write_without_index, "index is missing"),
        (lambda path: numbered.write(path, numbered.pictures(20), fps=2000), "limit of 1000 fps"),
        (
            lambda path: numbered.write(path, [np.zeros((16, 16400, 3), np.uint8)], codec="png", pix_fmt="rgb24"),
            "limit",
        ),
    ],
)
def test_an_unreadable_file_has_no_frames_and_a_cause(make, cause, tmp_path, ingested):
    make(tmp_path / "bad.mp4")
    proxy = ingested(tmp_path / "bad.mp4")
    assert len(proxy.timeline) == 0 and cause in proxy.info.fault


def test_a_file_that_cannot_be_opened_is_a_fault_of_the_run(tmp_path, ingested):
    with pytest.raises(RunError, match="No such file"):
        ingested(tmp_path / "gone.mp4")


def damage(path, how):
    data = bytearray(path.read_bytes())
    with av.open(str(path)) as container:
        packets = [(packet.pos, packet.size, packet.is_keyframe) for packet in container.demux(video=0) if packet.size]
    start, size, _ = max((packet for packet in packets[26:40] if not packet[2]), key=lambda packet: packet[1])
    if how == "cut short":
        del data[start + size // 2 :]
    else:
        data[start + size // 2 : start + size // 2 + size] = (
            bytes(size) if how == "zeroed" else np.random.default_rng(1).bytes(size)
        )
    path.write_bytes(data)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("how", ["cut short", "overwritten", "zeroed"])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("h264.mp4", {"muxing": {"movflags": "+faststart"}}),
        ("h264.mkv", {}),
        ("h264.ts", {}),
        ("hevc.mp4", {"codec": "libx265", "options": formats.X265, "muxing": {"movflags": "+faststart"}}),
    ],
)
def test_damaged_frames_are_marked_and_the_rest_can_be_cut(name, arguments, how, threads, tmp_path, ingested):
    path = numbered.write(tmp_path / name, numbered.pictures(96), **arguments)
    sound = numbered.decode(path)
    damage(path, how)
    before, proxy = sha256(path), ingested(path, threads)
    kept = []
    with NumberedSource(path, proxy.table.pts, threads) as source:
        for span in runs(~proxy.table.damaged):
            write_clip(tmp_path / "clip.mp4", source, span, proxy.timeline.steady_rate(span), ClipSettings())
            for image in numbered.decode(tmp_path / "clip.mp4"):
                kept.append(numbered.read_number(image))
                assert np.percentile(np.abs(image - sound[kept[-1]].astype(int)), 99.5) < 20
    assert set(kept) >= {*range(20), *(() if how == "cut short" else range(76, 96))}
    assert sha256(path) == before


def hdr_picture(curve, nits):
    """A grey and an orange patch, coded as BT.2100 says for a display of 1000 nits."""
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    light = np.array([[nits] * 3, to_bt2020 @ [100, 30, 8]]) / 1000
    if curve == "pq":
        power = (light / 10) ** 0.1593017578125
        signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        scene = light * (light @ [0.2627, 0.6780, 0.0593])[:, None] ** (-0.2 / 1.2)
        bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-6)) + 0.55991073
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)
    return np.tile(np.repeat(np.round(signal * 255).astype(np.uint8), 32, axis=0), (64, 1, 1))


@pytest.mark.parametrize(("curve", "code"), [("pq", 16), ("hlg", 18)])
def test_hdr_is_tone_mapped(curve, code, tmp_path, ingested):
    def tag(_, stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = code, 9

    images = [hdr_picture(curve, nits) for nits in (0.001, 26, 203, 500, 1000)]
    path = numbered.write(tmp_path / "hdr.mp4", images, pix_fmt="yuv420p10le", matrix=9, prepare=tag)
    frames = list(ingested(path).rgb(range(5)))
    black, middle_grey, white, bright, peak = (frame[32, 16].astype(int) for frame in frames)
    assert black.max() <= 3 and 95 <= middle_grey[1] <= 130 and 195 <= white[1] < bright[1] < peak[1]
    assert np.ptp(white) <= 3
    red, green, blue = frames[0][32, 48] / frames[0][32, 48, 0]
    assert (red, green, blue) == pytest.approx((1, 0.3 ** (1 / 2.4), 0.08 ** (1 / 2.4)), abs=0.08)


def test_interlacing_leaves_no_comb(tmp_path, ingested):
    def woven(number):
        image = numbered.picture(8 * number)
        image[1::2] = numbered.picture(8 * number + 4)[1::2]
        return image

    def comb(image):
        rows = image[20:80].astype(float)
        return np.abs(rows[1:-1] - (rows[:-2] + rows[2:]) / 2).mean()

    options = {"x264-params": "tff=1", "flags": "+ildct"}
    proxy = ingested(numbered.write(tmp_path / "fields.mp4", map(woven, range(10)), options=options))
    assert len(proxy.timeline) == 10 and comb(next(proxy.rgb([5]))) < comb(woven(5)) / 4


@pytest.mark.parametrize(
    ("bars", "logo", "area"),
    [
        (((24, 24), (0, 0)), False, Crop(0, 25, 192, 110)),
        (((0, 0), (64, 64)), False, Crop(65, 0, 190, 112)),
        (((24, 24), (0, 0)), True, Crop(0, 25, 192, 110)),
        (((48, 0), (0, 0)), False, Crop(0, 0, 192, 160)),  # a night sky
    ],
)
def test_black_bars(bars, logo, area, tmp_path, ingested):
    images = [np.pad(image, (*bars, (0, 0))) for image in numbered.pictures(10)]
    for image in images * logo:
        image[4:14, 10:60] = 255
    assert ingested(numbered.write(tmp_path / "bars.mp4", images)).picture_area(Span(0, 10)) == area


def test_a_new_shape_is_fitted_between_bars_and_starts_a_new_shot(tmp_path, ingested):
    parts = [
        numbered.write(tmp_path / "a.ts", numbered.pictures(10, size)).read_bytes() for size in [(192, 112), (64, 112)]
    ]
    (tmp_path / "both.ts").write_bytes(b"".join(parts))
    proxy = ingested(tmp_path / "both.ts")
    assert np.flatnonzero(proxy.table.breaks).tolist() == [10]
    assert proxy.picture_area(Span(10, 20)) == Crop(65, 0, 62, 112)


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuv420p10le"])
def test_a_proxy_of_4k_shows_the_same_picture_in_the_same_place(pixel_format, tmp_path, ingested):
    images = (cv2.resize(image, (3840, 2160)) for image in numbered.pictures(4, (640, 360)))
    path = numbered.write(tmp_path / "large.mp4", images, pix_fmt=pixel_format, matrix=1)
    for image, small in zip(numbered.decode(path), ingested(path).rgb(range(4)), strict=True):
        expected = cv2.resize(image, (740, 416), interpolation=cv2.INTER_AREA)
        shift, _ = cv2.phaseCorrelate(*(each.mean(axis=2) for each in (small, expected)))
        assert np.abs(shift).max() < 0.05 and np.abs(small.mean(axis=2) - expected.mean(axis=2)).mean() < 2


def test_proxies_keep_the_shape_and_are_never_enlarged():
    sizes = [(3840, 2160), (1080, 1920), (320, 240)]
    assert [proxy_size(size, 640 * 480) for size in sizes] == [(740, 416), (416, 740), (320, 240)]
