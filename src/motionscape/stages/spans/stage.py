"""Turns a video's segments into clips: the parts that every enabled stage accepts, with all their columns."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from motionscape.config.root import Config
from motionscape.core.arrays import Array
from motionscape.core.files import atomic, copy, sha256
from motionscape.core.layout import VideoFiles, span_file
from motionscape.core.parallel import map_stored
from motionscape.core.store import Store
from motionscape.flow_pairs import FlowPairs
from motionscape.motion import motion_columns, motion_sentence
from motionscape.records.caption_windows import CaptionWindow, caption_columns, invalid_spans, load_windows
from motionscape.records.fingerprints import fingerprint_columns
from motionscape.records.frame_codes import CODES_FILE, VideoCodes
from motionscape.records.ledger import Ledger, span_columns
from motionscape.records.proxy import Crop, Proxy, size_columns
from motionscape.records.scores import RelevanceScores
from motionscape.records.segments import DROPPED, TOO_SHORT, Segment, Segmentation
from motionscape.stages.spans.appearance import Look, clip_look, rejected_strip
from motionscape.stages.spans.gate import PosedPart, posed_parts
from motionscape.timeline import Rejection, Span


def join_stages(files: VideoFiles, config: Config, store: Store, processes: int = 1) -> Ledger:
    """Writes the video's `spans` folder: its ledger and codes, each clip's cameras, and each span's thumbnails."""
    segmentation = Segmentation.load(files.segments)
    join = _Join(files, config, store, segmentation)
    with atomic(files.spans) as folder:
        folder.mkdir()
        rows = map_stored(lambda segment: list(join.clips_of(segment, folder)), segmentation.segments, processes)
        clips = list(chain.from_iterable(rows))
        rejections = [*segmentation.rejections, *join.invalid, *join.rejections]
        rejected = [join.rejected_row(each, folder) for each in sorted(_with_drops(rejections, segmentation.dropped))]
        VideoCodes.of(join.codes).save(folder / CODES_FILE)
        ledger = Ledger(clips, rejected)
        ledger.check(len(join.timeline))
        ledger.save(folder / files.ledger.name)
    return ledger


def _with_drops(rejections: list[Rejection], dropped: list[Span]) -> list[Rejection]:
    """Frames that the user dropped are listed so, whatever else is wrong with them."""
    return [*_without(rejections, dropped), *(Rejection(span, *DROPPED) for span in dropped)]


def _without(rejections: list[Rejection], holes: list[Span]) -> list[Rejection]:
    return [
        replace(each, span=span) for each in rejections for span in (each.span.without(holes) if holes else [each.span])
    ]


class _Join:
    def __init__(self, files: VideoFiles, config: Config, store: Store, segmentation: Segmentation) -> None:
        self.files, self.config, self.store = files, config, store
        self.kept, self.dropped = segmentation.kept, segmentation.dropped
        self.codes: list[Array] = []
        self.proxy = Proxy(files)
        self.timeline = self.proxy.timeline
        self.rejections: list[Rejection] = []
        self.relevance = RelevanceScores.load(files.relevance) if config.relevance.enabled else None
        self.flow = FlowPairs.load(files.flow) if config.flow.enabled else None

    @cached_property
    def windows(self) -> list[CaptionWindow]:
        return load_windows(self.files.captions) if self.config.caption.enabled else []

    @cached_property
    def invalid(self) -> list[Rejection]:
        return _without(invalid_spans(self.windows), self.kept)

    def clips_of(self, segment: Segment, folder: Path) -> Iterator[dict[str, Any]]:
        for span in segment.span.without(rejection.span for rejection in self.invalid):
            yield from self._clips_in(span, segment.crop, folder)

    def _clips_in(self, span: Span, crop: Crop, folder: Path) -> Iterator[dict[str, Any]]:
        for whole, part in self._accepted(span):
            if (left := whole.without(self.dropped)) != [whole]:
                # Judged again one by one, so that a drop changes no clip that it doesn't touch.
                for each in left:
                    yield from self._clips_in(each, crop, folder)
            elif part:
                yield self._posed_row(part, crop, folder)
            else:
                yield self._row(whole, crop, None) | self._look(whole, crop, folder).columns

    def _accepted(self, span: Span) -> list[tuple[Span, PosedPart | None]]:
        """The parts that are long enough and pass the pose gate. The rest joins `rejections`."""
        min_seconds = self.config.segments.min_seconds
        if not self.timeline.lasts(span, min_seconds):
            self.rejections.append(Rejection(span, "spans", TOO_SHORT))
            return []
        if not self.config.pose.enabled:
            return [(span, None)]
        gate = self.config.pose.gate
        parts, rejections = posed_parts(self.files.trajectories, span, self.timeline, gate, min_seconds)
        self.rejections += rejections
        return [(part.span, part) for part in parts]

    def rejected_row(self, rejection: Rejection, folder: Path) -> dict[str, Any]:
        if span := rejection.span:
            copy(rejected_strip(self.proxy, span, self.store), span_file(folder, span.start_frame, ".jpg"))
        return span_columns(span, self.timeline) | {"stage": rejection.stage, "reason": rejection.reason}

    def _look(self, span: Span, crop: Crop, folder: Path) -> Look:
        look = clip_look(self.proxy, span, crop, self.store)
        copy(look.strip, span_file(folder, span.start_frame, ".jpg"))
        self.codes.append(look.codes)
        return look

    def _posed_row(self, part: PosedPart, crop: Crop, folder: Path) -> dict[str, Any]:
        look, path = self._look(part.span, crop, folder), span_file(folder, part.span.start_frame, ".npz")
        part.trajectory.save(path, **part.arrays, point_colours=look.colours(part.arrays["points"], part.trajectory))
        row = self._row(part.span, crop, motion_sentence(part.trajectory)) | {"cameras_sha256": sha256(path)}
        row |= look.columns | part.columns | motion_columns(part.trajectory)
        # What could not be measured is null, whichever way a stage says so.
        return {name: None if isinstance(value, float) and np.isnan(value) else value for name, value in row.items()}

    def _row(self, span: Span, crop: Crop, measured_motion: str | None) -> dict[str, Any]:
        rate, times = self.timeline.steady_rate(span), self.timeline.time_s[span.rows]
        row = span_columns(span, self.timeline) | size_columns(crop, self.proxy.info.proxy_size, self.proxy.info.size)
        row |= {"frames": len(span), "seconds": self.timeline.seconds(span), "fps": float(rate)}
        row["frame_times_s"] = None if self.timeline.is_steady(span, rate) else times - times[0]
        row["kept_by_user"] = any(span.overlap(kept) for kept in self.kept)
        row |= fingerprint_columns(self.proxy, span, self.store)
        if self.relevance:
            row["relevance"] = self.relevance.score[self.relevance.rows_of(span)].mean()
        if self.flow:
            row |= self.flow.columns(span)
        if self.config.caption.enabled:
            row |= caption_columns(self.windows, span, self.timeline, measured_motion)
        return row
