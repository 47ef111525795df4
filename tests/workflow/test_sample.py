"""`make run`: the default settings on the rendered sample, judged against what was rendered."""

import numpy as np
from support import numbered
from support.workflow import Workflow

from motionscape.cameras import Trajectory
from motionscape.render import sample
from motionscape.timeline import Span


def test_the_sample_gives_one_true_clip_for_each_flight(tmp_path):
    workflow = Workflow(tmp_path / "results", None, {})
    assert f"Kept {len(sample.SHOTS)} clips" in workflow.run()
    source = numbered.decode(workflow.output / "work" / "sample.mp4")
    assert workflow.rejected[0]["stage"] == "relevance" and workflow.rejected[0]["end_frame"] == sample.TITLE.end_frame
    for clip, shot, clean in zip(workflow.clips, sample.SHOTS, sample.CLEAN_SPANS, strict=True):
        span = Span(clip["start_frame"], clip["end_frame"])
        assert span.overlap(clean) == span and len(span) > 0.85 * len(clean)
        frames = numbered.decode(workflow.output / "dataset" / clip["file_name"])
        assert max(np.abs(a.astype(int) - b).mean() for a, b in zip(frames, source[span.rows], strict=True)) < 4

        ours = Trajectory.load(workflow.output / "dataset" / clip["cameras"]).cam_to_world[:, :3, 3]
        truth = shot.flight.trajectory.take(span.shifted(-shot.start_frame).rows).normalised().cam_to_world[:, :3, 3]
        scaled = ours * (ours * truth).sum() / (ours * ours).sum()
        assert (
            np.linalg.norm(scaled - truth, axis=1).max() < 0.03 * np.linalg.norm(np.diff(truth, axis=0), axis=1).sum()
        )
        assert clip["caption"].endswith(clip["caption_motion"]) and clip["caption_motion_source"] == "poses"
        assert clip["weather"] and 1 <= len(clip["environment"].split()) <= 5 and clip["flow_mean"] > 1
    assert (workflow.output / "report" / "index.html").exists()
