"""Gives clips the captions that the user wrote, and finds the edits that changed nothing."""

from collections.abc import Sequence
from typing import Any

from motionscape.core.layout import VideoFiles
from motionscape.records.caption_windows import with_user_captions
from motionscape.records.edited_frames import EditedFrames
from motionscape.records.ledger import Ledger
from motionscape.records.proxy import FrameTable
from motionscape.sources.edits import DROP, KEEP, Edit, EditIndex
from motionscape.timeline import Span, Timeline


class UserEdits:
    def __init__(self, edits: Sequence[Edit]) -> None:
        self.index = EditIndex(edits)
        self._idle = {edit.row: "it matches no video or clip" for edit in edits}

    @property
    def idle(self) -> dict[str, str]:
        return {f"row {row}": cause for row, cause in self._idle.items()}

    def apply(self, source: str, content_hash: str, files: VideoFiles, ledger: Ledger) -> None:
        """Changes the ledger's rows. The segments and spans stages have done the keeping and dropping."""
        if not (edits := self.index.of(source, content_hash)):
            return
        timeline = Timeline(FrameTable.load(files.frames).edges_s)
        frames, shown = EditedFrames(edits, timeline), set[int]()
        captions = frames.captions()
        for row, clip in zip(ledger.clips, ledger.clip_spans, strict=True):
            if parts := [(edit, part) for edit, span in captions if (part := span.overlap(clip))]:
                times = timeline.edges_s[clip.start_frame : clip.end_frame + 1] - timeline.edges_s[clip.start_frame]
                within = ((edit, part.shifted(-clip.start_frame)) for edit, part in parts)
                timed = [(times[part.start_frame], times[part.end_frame], str(edit.caption)) for edit, part in within]
                row |= with_user_captions(row, timed)
                shown.update(edit.row for edit, _ in parts)
        for edit, span in frames.spans:
            cause = _why_idle(edit, span, ledger, edit.row in shown)
            if cause is None:
                self._idle.pop(edit.row, None)
            elif edit.row in self._idle:
                self._idle[edit.row] = cause


def _why_idle(edit: Edit, span: Span, ledger: Ledger, is_caption_shown: bool) -> str | None:
    if not (edit.action or edit.caption):
        return "it has neither an action nor a caption"
    if not span:
        return "the video has no frames there"
    if edit.action == DROP or is_caption_shown:
        return None
    if not any(span.overlap(clip) for clip in ledger.clip_spans):
        return f"there is no clip there ({_main_reason(span, ledger.rejected)})"
    return None if edit.action == KEEP else "a later row has a caption for the same frames"


def _main_reason(span: Span, rejected: list[dict[str, Any]]) -> str:
    return max(rejected, key=lambda row: len(span.overlap(Span(row["start_frame"], row["end_frame"]))))["reason"]
