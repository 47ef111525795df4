"""Scores every generator on every case, and writes the benchmark's page."""

import math
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from motionscape.core.arrays import Image
from motionscape.core.files import atomic
from motionscape.core.progress import progress
from motionscape.outputs.experiments.continuation.cases import Case
from motionscape.outputs.experiments.continuation.generators import Generator, label
from motionscape.outputs.experiments.continuation.networks import NetworkWeights
from motionscape.outputs.experiments.continuation.scoring import Scorer
from motionscape.outputs.experiments.continuation.tables import (
    CAMERA,
    PICTURE,
    Row,
    difference_table,
    motion_table,
    picture_table,
)
from motionscape.outputs.experiments.page import BLUE, GREY, Page, draw_bars, write_csv
from motionscape.outputs.experiments.pictures import read_video
from motionscape.video.writer import write_video

PANELS_ACROSS = 3


def write_results(folder: Path, cases: list[Case], generators: list[Generator], scorer: Scorer, shown: int) -> None:
    """The first generator is the truth."""
    rows = [Row(generator, {}) for generator in generators]
    for case in progress(cases, len(cases), "cases"):
        for row in rows:
            if result := scorer.result(row.generator, case):
                row.results[case.name] = result

    info, overlap = cases[0].info, scorer.overlap_frames
    tables = [
        picture_table("future", f"The {info.future_frames} future frames", rows),
        picture_table("target", f"The paper's target: the last {overlap} observed frames, then the future ones", rows),
        motion_table(rows),
        difference_table(rows),
    ]
    summary = (
        f"{len(cases)} clips, each seen for {info.observed_frames} frames and continued for {info.future_frames}, at "
        f"{info.size[0]}×{info.size[1]}; scored {min(info.size[0], scorer.width)} pixels wide. "
        "± is a 95% interval over clips."
    )
    records = [
        {"generator": label(row.generator), "case": case, "frames": frames, "tracked": result.tracked} | scores.values
        for row in rows
        for case, result in row.results.items()
        for frames, scores in result.ranges.items()
    ]
    with atomic(folder) as partial:
        partial.mkdir()
        write_csv(partial / "clips.csv", records)
        videos = [_side_by_side(partial, case, rows) for case in cases[:: max(len(cases) // (shown or 1), 1)][:shown]]
        notes, tables = _notes(rows, scorer.networks.weights), [table for table in tables if table.rows]
        Page("Video continuation", summary, tables, _plot(rows), notes, videos, video_width=1000).write(partial)


def _notes(rows: list[Row], weights: NetworkWeights) -> list[str]:
    notes = [
        "“truth” is the real continuation, “hold” repeats the last frame, and “extrapolate” carries its motion on.",
        "Warping error has no reference, and a frozen or blurred video scores well on it: read it beside the flow.",
        "Camera errors cover the tracked clips only, among those whose true frames could be tracked.",
        "Translation is in units of the last observed frame's median depth.",
    ]
    if isinstance(weights.lpips, str):
        notes.append(f"LPIPS is missing: {weights.lpips}.")
    if isinstance(weights.i3d, str):
        notes.append(f"FVD is missing: {weights.i3d}.")
    else:
        notes.append(
            f"FVD's extractor is {weights.i3d.name} (hash {weights.i3d.revision}), and its sample size is the row's "
            "clips, a side. It needs two at least, and falls as that grows: compare only equal sizes."
        )
    cases = len(rows[0].results)
    return notes + [
        f"{label(row.generator)} has no output for {cases - len(row.results)} of {cases} cases. "
        "Compare it by the paired differences, which use the cases that both rows have."
        for row in rows
        if len(row.results) < cases
    ]


def _plot(rows: list[Row]) -> Figure:
    metrics = [metric for metric in PICTURE + CAMERA if rows[0].values("future", metric.name)]
    figure = Figure((12, 1 + 0.36 * len(rows)), layout="constrained")
    labels, colours = [label(row.generator) for row in rows], [GREY] + [BLUE] * (len(rows) - 1)
    for axes, metric in zip(figure.subplots(1, len(metrics), sharey=True), metrics, strict=True):
        draw_bars(axes, metric.heading, labels, [row.mean("future", metric.name) for row in rows], colours)
        axes.ticklabel_format(axis="x", scilimits=(-2, 3))
    return figure


def _side_by_side(folder: Path, case: Case, rows: list[Row]) -> tuple[str, str]:
    present = [row for row in rows if case.name in row.results]
    labels = [label(row.generator) for row in present]
    previews = zip(*(read_video(row.results[case.name].preview) for row in present), strict=True)
    path = f"videos/{case.name}.mp4"
    write_video(folder / path, (_tiled(panels, labels) for panels in previews), case.info.fps, crf=22)
    return path, " ".join(filter(None, [f"{case.name}.", case.info.caption, case.info.motion]))


def _tiled(panels: tuple[Image, ...], labels: list[str]) -> Image:
    across, (height, width) = min(len(panels), PANELS_ACROSS), panels[0].shape[:2]
    canvas = np.zeros((math.ceil(len(panels) / across) * height, across * width, 3), np.uint8)
    for place, (panel, text) in enumerate(zip(panels, labels, strict=True)):
        top, left = place // across * height, place % across * width
        canvas[top : top + height, left : left + width] = panel
        canvas[top : top + 22, left : left + width] //= 3
        cv2.putText(canvas, text, (left + 6, top + 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
    return canvas
