from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from support.datasets import Footage, add_video, settings

from motionscape.cameras import invert, transform
from motionscape.core.layout import Layout, span_file
from motionscape.core.store import Store
from motionscape.records.caption_windows import CaptionWindow, save_windows
from motionscape.records.ledger import Ledger
from motionscape.records.proxy import Proxy
from motionscape.records.segments import Segmentation
from motionscape.records.thumbnails import load_strip
from motionscape.render.flight import Flight
from motionscape.stages.spans.stage import join_stages
from motionscape.timeline import Rejection, Span

FOOTAGE = Footage("a.mp4", Flight(4, (192, 108), fps=15, seconds=2.4), skip=6, bars=18)


@pytest.fixture
def layout_and_files(tmp_path):
    layout = Layout(tmp_path)
    return layout, layout.video(add_video(layout, FOOTAGE, settings()).id)


def test_a_clip_is_measured_inside_its_bars_and_its_points_are_coloured(layout_and_files):
    _, files = layout_and_files
    (row,) = Ledger.load(files.ledger).clips
    assert (row["crop_y"], row["crop_height"], row["underexposed_share"]) == (20, 104, pytest.approx(0, abs=0.01))
    assert load_strip(span_file(files.spans, 6, ".jpg"), 1)[0].shape == (106, 192, 3)
    assert load_strip(span_file(files.spans, 0, ".jpg"), 1)[0].shape == (144, 192, 3)
    with np.load(span_file(files.spans, 6, ".npz")) as file:
        pixels = FOOTAGE.flight.trajectory.lens().project(transform(invert(file["cam_to_world"][15]), file["points"]))
        seen = ((pixels > 2) & (pixels < (189, 105))).all(axis=1)
        x, y = pixels[seen].round().astype(int).T
        assert np.abs(file["point_colours"][seen] - FOOTAGE.flight.frame(21)[y, x].astype(int)).mean() < 12


def test_an_invalid_window_splits_a_segment_and_a_rerun_decodes_nothing(layout_and_files):
    layout, files = layout_and_files
    windows = [
        CaptionWindow(Span(6, 10)),
        CaptionWindow(Span(10, 20), rejection="invalid"),
        CaptionWindow(Span(20, 36)),
    ]
    save_windows(files.captions, windows)
    config = settings(pose={"enabled": False})
    ledger = join_stages(files, config, Store(layout.store))
    assert ledger.clip_spans == [Span(20, 36)]
    assert [row["reason"] for row in ledger.rejected] == ["not a flight", "too short", "invalid"]
    with patch.object(Proxy, "decode", side_effect=AssertionError):
        assert join_stages(files, config, Store(layout.store)) == ledger


def test_keep_overrules_validity_but_not_the_pose_gate_and_drop_touches_nothing_else(layout_and_files):
    layout, files = layout_and_files
    save_windows(files.captions, [CaptionWindow(Span(6, 36), scene="A bay.", rejection="invalid")])
    segmentation = Segmentation.load(files.segments)

    def gate(_, span, *rest):
        failed = span.overlap(Span(16, 18))
        return list(map(FOOTAGE.posed, span.without([failed]))), [Rejection(failed, "trajectories", "x")] * bool(failed)

    def join(**edited):
        replace(segmentation, **edited).save(files.segments)
        with patch("motionscape.stages.spans.stage.posed_parts", gate):
            return join_stages(files, settings(), Store(layout.store))

    assert not join().clips
    kept = join(kept=[Span(0, 36)])
    assert kept.clip_spans == [Span(6, 16), Span(18, 36)]
    assert all(row["kept_by_user"] and row["caption_scene"] == "A bay." for row in kept.clips)
    dropped = join(kept=[Span(0, 36)], dropped=[Span(0, 2), Span(27, 33)])
    assert dropped.clips[0] == kept.clips[0] and dropped.clip_spans[1:] == [Span(18, 27)]
    assert [(row["start_frame"], row["stage"]) for row in dropped.rejected] == [
        (0, "edits"),
        (2, "relevance"),
        (16, "trajectories"),
        (27, "edits"),
        (33, "spans"),
    ]
