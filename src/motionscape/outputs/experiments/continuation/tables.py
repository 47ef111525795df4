"""The paper's Table 3 and its companions, from the scores of every case."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from motionscape.outputs.experiments.continuation.generators import Generator, label
from motionscape.outputs.experiments.continuation.metrics import frechet_distance
from motionscape.outputs.experiments.continuation.scoring import Result
from motionscape.outputs.experiments.page import Table
from motionscape.outputs.experiments.sampling import Mean


class Metric(NamedTuple):
    name: str
    heading: str
    digits: int


PICTURE = (
    Metric("psnr", "PSNR ↑", 2),
    Metric("ssim", "SSIM ↑", 3),
    Metric("lpips", "LPIPS ↓", 3),
    Metric("warping_error", "Warping error ↓", 6),
)
CAMERA = (Metric("rotation_error", "Rotation error (°) ↓", 2), Metric("translation_error", "Translation error ↓", 3))
MOTION = (Metric("flow", "Flow (px a frame)", 2), Metric("warped_share", "Share warped", 2))
FVD = Metric("fvd", "FVD ↓", 1)


@dataclass(frozen=True)
class Row:
    generator: Generator
    results: dict[str, Result]  # by case; only those that it has an output for

    def values(self, frames: str, metric: str) -> dict[str, float]:
        scores = {case: result.ranges[frames].values for case, result in self.results.items()}
        return {case: values[metric] for case, values in scores.items() if metric in values}

    def mean(self, frames: str, metric: str) -> Mean:
        return Mean.of(list(self.values(frames, metric).values()))

    def fvd(self, frames: str, truth: "Row") -> Mean:
        """Against the true continuations of the same cases."""
        ours, true = ([row.results[case].ranges[frames].features for case in self.results] for row in (self, truth))
        if len(ours) < 2 or ours[0] is None:
            return Mean(None)
        return Mean(frechet_distance(np.array(ours), np.array(true)), None, len(ours))


def picture_table(frames: str, title: str, rows: list[Row]) -> Table:
    """The first row is the truth."""
    means = [[*(row.mean(frames, metric.name) for metric in PICTURE), row.fvd(frames, rows[0])] for row in rows]
    labels = [{"Generator": label(row.generator), "Clips": len(row.results)} for row in rows]
    return _table(frames, title, labels, (*PICTURE, FVD), means)


def motion_table(rows: list[Row]) -> Table:
    means = [[row.mean("future", metric.name) for metric in CAMERA + MOTION] for row in rows]
    outcomes = [[result.tracked for result in row.results.values()] for row in rows]
    labels = [
        {"Generator": label(row.generator), "Tracked": tracked.count(True), "Failed to track": tracked.count(False)}
        for row, tracked in zip(rows, outcomes, strict=True)
    ]
    return _table("motion", "Camera path and motion of the future frames", labels, CAMERA + MOTION, means)


def difference_table(rows: list[Row]) -> Table:
    """Between the conditions of each generator, and from holding the last frame; case by case."""
    labels, means = [], []
    for base, row in itertools.combinations(rows[1:], 2):
        if base.generator.name in ("hold", row.generator.name):
            name = f"{label(row.generator)} − {label(base.generator)}"
            labels.append({"Difference": name, "Clips": len(row.results.keys() & base.results.keys())})
            means.append([_paired(row, base, metric.name) for metric in PICTURE + CAMERA])
    return _table("differences", "Paired differences over the future frames", labels, PICTURE + CAMERA, means)


def _paired(row: Row, base: Row, metric: str) -> Mean:
    ours, theirs = row.values("future", metric), base.values("future", metric)
    return Mean.of([value - theirs[case] for case, value in ours.items() if case in theirs])


def _table(
    name: str, title: str, labels: list[dict[str, object]], metrics: tuple[Metric, ...], means: list[list[Mean]]
) -> Table:
    rows, records = [], []
    for fields, row in zip(labels, means, strict=True):
        cells = list(zip(metrics, row, strict=True))
        rows.append([*map(str, fields.values()), *(mean.text(metric.digits) for metric, mean in cells)])
        record = {heading.lower().replace(" ", "_"): value for heading, value in fields.items()}
        records += [record | {"metric": metric.name} | mean.fields for metric, mean in cells]
    return Table(name, title, [*next(iter(labels), ()), *(metric.heading for metric in metrics)], rows, records)
