import struct
from functools import cache

import cv2
import numpy as np
import pytest
from support import numbered

from benchmarks import unsuitable_edits as edits
from motionscape.core.store import Store
from motionscape.records.proxy import Crop
from motionscape.records.segments import Segment, Segmentation
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.stages.segments.layout import examine
from motionscape.stages.segments.layout.examine import DUAL_FISHEYE, PANORAMA, SPLIT_SCREEN, STEREO, with_layouts
from motionscape.timeline import Span

SIZE, WHOLE = (320, 180), Crop(0, 0, 320, 180)
SPHERICAL_V1 = bytes.fromhex("ffcc8263f8554a938814587a02521fdd") + (
    b"<rdf:SphericalVideo><GSpherical:Spherical>true</GSpherical:Spherical>"
    b"<GSpherical:Stitched>true</GSpherical:Stitched><GSpherical:StitchingSoftware>-</GSpherical:StitchingSoftware>"
    b"<GSpherical:ProjectionType>equirectangular</GSpherical:ProjectionType></rdf:SphericalVideo>"
)


@cache
def flown(seed=0, **settings):
    return list(Flight(seed, SIZE, fps=3, seconds=2, **settings).frames())


@cache
def panoramas():
    return edits.all_around(Flight(2, (320, 160), fps=3, seconds=2, tilt_deg=0))


def sea():
    """Changing waves below a dead level horizon in the middle of the picture, and clouds above it."""
    rng = np.random.default_rng(0)
    clouds, *waves = (cv2.resize(rng.normal(0, 12, (30, 40, 3)), (320, 90)) for _ in range(7))
    return [np.vstack([190 + clouds, 80 + each]).astype(np.uint8) for each in waves]


def road():
    frames = [frame.copy() for frame in flown(5, tilt_deg=90)]
    for frame in frames:
        cv2.line(frame, (157, 0), (163, 180), (70, 70, 70), 24)
        frame[:, 159:161] = 230
    return frames


@pytest.fixture
def judged(tmp_path, ingested):
    def run(frames, options=None, change=bytes):
        video = numbered.write(tmp_path / "video.mp4", frames, 3, options={"crf": "23"} | (options or {}))
        video.write_bytes(change(video.read_bytes()))
        proxy = ingested(video)
        whole = Segment(proxy.timeline.whole, proxy.picture_area(proxy.timeline.whole))
        return with_layouts(Segmentation([whole], []), proxy, Store(tmp_path / "store"))

    return run


UNSUITABLE = {
    "side by side": (STEREO, lambda: edits.stereo(flown(), False, 6)),
    "top and bottom": (STEREO, lambda: edits.stereo(flown(), True, 6)),
    "equirectangular": (PANORAMA, panoramas),
    "fisheyes on black": (DUAL_FISHEYE, lambda: edits.dual_fisheye(panoramas())),
    "fisheyes that fill the frame": (DUAL_FISHEYE, lambda: edits.dual_fisheye(panoramas(), 180, False)),
    "halves": (SPLIT_SCREEN, lambda: edits.pasted(flown(), flown(1), Crop(160, 0, 160, 180))),
    "unequal, with a divider": (SPLIT_SCREEN, lambda: edits.pasted(flown(), flown(1), Crop(110, 0, 210, 180), 3)),
    "unequal, and both hovering": (
        SPLIT_SCREEN,
        lambda: edits.pasted(flown()[:1] * 6, flown(1)[:1] * 6, Crop(110, 0, 210, 180), 3, 0),
    ),
    "one above the other": (SPLIT_SCREEN, lambda: edits.pasted(flown(), flown(1), Crop(0, 110, 320, 70))),
}
ORDINARY = {
    "flight": flown,
    "level, with an overlay": lambda: flown(3, tilt_deg=0, overlay=True),
    "hovering over houses": lambda: flown(4, motion=Motion(0), tilt_deg=90),
    "sea": sea,
    "calm sea below a high horizon": lambda: (
        [np.repeat([190, 80], [27 * 960, 153 * 960]).astype(np.uint8).reshape(180, 320, 3)] * 6
    ),
    "along a lane marking": road,
    "tiny": lambda: [frame[:32, :48] for frame in flown()],
    "one frame": lambda: flown()[:1],
}


@pytest.mark.parametrize("name", UNSUITABLE)
def test_what_no_single_lens_saw_is_rejected_for_what_it_is(judged, name):
    reason, make = UNSUITABLE[name]
    result = judged(make())
    assert not result.segments and [(each.span, each.reason) for each in result.rejections] == [(Span(0, 6), reason)]


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_pictures_stay_whole(judged, name):
    frames = ORDINARY[name]()
    assert judged(frames).segments == [Segment(Span(0, len(frames)), Crop(0, 0, *frames[0].shape[1::-1]))]


def test_a_stereo_tag_is_believed(judged):
    assert [each.reason for each in judged(flown(), {"x264-params": "frame-packing=3"}).rejections] == [STEREO]


def test_a_spherical_tag_is_believed(judged):
    def tagged(data):
        """With one more box at the end of the only track. The index follows the frames, so no offset changes."""
        data, box = bytearray(data), struct.pack(">I4s", 8 + len(SPHERICAL_V1), b"uuid") + SPHERICAL_V1
        for name in b"moov", b"trak":
            start = data.rindex(name) - 4
            (size,) = struct.unpack_from(">I", data, start)
            struct.pack_into(">I", data, start, size + len(box))
        return data[: start + size] + box + data[start + size :]

    assert [each.reason for each in judged(flown(), change=tagged).rejections] == [PANORAMA]


@pytest.mark.parametrize("picture", [Crop(109, 0, 102, 180), Crop(0, 40, 320, 100)])
def test_blurred_bars_are_cropped(judged, picture):
    (segment,) = judged(edits.between_blurred_bars(flown(), picture, 5)).segments
    assert segment.crop.overlap(picture) == segment.crop
    np.testing.assert_allclose(segment.crop, picture, atol=6)


@pytest.mark.parametrize("inset", [Crop(182, 98, 128, 72), Crop(0, 120, 100, 60)])
def test_an_inset_is_found(judged, inset):
    (segment,) = judged(edits.pasted(flown(), flown(1), inset)).segments
    assert segment.crop == WHOLE and segment.insets[0].overlap(inset) == inset
    np.testing.assert_allclose(segment.insets, [inset], atol=7)


def test_a_long_shot_keeps_what_lies_well_before_a_split_screen(judged, monkeypatch):
    monkeypatch.setattr(examine, "PROXY_KEY_INTERVAL", 1)  # windows of eight frames
    result = judged(3 * flown() + UNSUITABLE["halves"][1]() * 2 + UNSUITABLE["halves"][1]()[:2])
    assert [each.span for each in result.segments] == [Span(0, 8)]
    assert [(each.span, each.reason) for each in result.rejections] == [(Span(8, 32), SPLIT_SCREEN)]
