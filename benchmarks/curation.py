"""Relevance and shots on real footage: what they decide, and whether reduced precision changes it."""

import os
import tempfile
from pathlib import Path

import numpy as np
import yaml

from motionscape.config.loading import load_config
from motionscape.core.arrays import Array
from motionscape.core.layout import Layout
from motionscape.core.store import Store
from motionscape.models.clip import Clip
from motionscape.models.clip_weights import fetch_clip_weights
from motionscape.models.compute import choose_compute
from motionscape.records.proxy import Proxy
from motionscape.records.segments import Segmentation
from motionscape.run.workflow import workflow_folder
from motionscape.stages.ingest.stage import ingest
from motionscape.stages.relevance import embed_prompts, score_relevance
from motionscape.stages.segments.stage import find_segments
from motionscape.stages.segments.transitions import find_edits
from motionscape.stages.shots import score_shots


def passed(segmentation: Segmentation, frames: int) -> Array:
    mask = np.ones(frames, bool)
    for rejection in segmentation.rejections:
        mask[rejection.span.rows] = rejection.stage != "relevance"
    return mask


def main(footage: Path, layout: Layout) -> None:
    config, store = load_config(yaml.safe_load((workflow_folder() / "config.yaml").read_text())), Store(layout.store)
    weights, settings = fetch_clip_weights(config.clip_model), config.relevance
    models = [
        Clip(config.clip_model.architecture, weights.path, choose_compute(precision=p)) for p in ("auto", "float32")
    ]
    prompts = embed_prompts(models[1], settings.wanted, settings.unwanted)
    for kind in "aerial", "other", "edited":
        shares, total, differences = [], 0, np.zeros(3, int)
        for video in sorted((footage / kind).iterdir()):
            ingest(video, layout.video(video.name), store, config.ingest.proxy_pixels)
            proxy, decisions = Proxy(layout.video(video.name)), []
            frames, fps = len(proxy.timeline), 1 / np.median(np.diff(proxy.timeline.edges_s))
            for clip in models:
                shots = score_shots(proxy, clip.compute, store)
                scores = score_relevance(
                    proxy, clip, weights.revision, prompts, store, settings.fps, settings.skip_alike
                )
                segmentation = find_segments(proxy, shots, config.shots.threshold, scores, settings, 0)
                decisions.append([passed(segmentation, frames), *find_edits(shots, fps, config.shots.threshold)])
            relevant, starts, blended = decisions[0]
            shares.append(relevant.mean())
            total, differences = total + frames, differences + np.not_equal(decisions[0], decisions[1]).sum(axis=1)
            print(f"{video.name:36} {shares[-1]:4.0%} passed, {blended.sum():3} blended, cuts {np.flatnonzero(starts)}")
        print(
            f"{kind}: {np.mean(shares):.1%} passed. Of {total} frames, {models[0].compute.dtype} and float32 differ on"
        )
        print("  {} for relevance, {} for cuts and {} for transitions\n".format(*differences))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(os.environ["MOTIONSCAPE_TEST_DATA"], "footage"), Layout(Path(scratch)))
