"""`motionscape status`: how far a run is, and what became of each span of a video. It changes nothing."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from motionscape.config.trees import dotted
from motionscape.core.errors import RunError
from motionscape.core.files import read_json
from motionscape.core.layout import Layout
from motionscape.core.locks import is_locked
from motionscape.core.terminal import counted
from motionscape.records.ledger import Ledger
from motionscape.records.schema import clip_id
from motionscape.records.tally import Tally
from motionscape.run.deciding_settings import deciding_settings
from motionscape.run.job_records import JobRecords
from motionscape.run.record import Run
from motionscape.run.schedule import Schedule
from motionscape.run.summary import failure_lines, tally_lines
from motionscape.run.unfinished import unfinished_jobs
from motionscape.sources.edits import Edit
from motionscape.sources.index import SourceIndex
from motionscape.sources.source import Source


def status(output: Path, video: str | None = None) -> Iterator[str]:
    layout = Layout(output)
    if not layout.run.exists():
        raise RunError(f"No run has written to {output}.")
    run, schedule = Run.load(layout), Schedule.load(layout)
    if video is None:
        yield from _of_run(layout, run, schedule)
        return
    if not (names := SourceIndex(run.sources).names_meant_by(video)):
        raise RunError(f"The last run in {output} had no video called {video}.")
    for source in (source for source in run.sources if source.name in names):
        yield from _of_video(layout, run, schedule, source)


def _of_run(layout: Layout, run: Run, schedule: Schedule) -> Iterator[str]:
    waiting = {script: schedule.waiting(layout, script) for script in schedule.stages}
    unfinished = unfinished_jobs(layout, schedule.run)
    running = [job for job in unfinished if is_locked(layout.root / job.lock)]
    videos = counted(len(run.sources), "video")
    if is_locked(layout.run_lock):
        yield f"A run over {videos} is under way."
    elif any(waiting.values()):
        yield f"The last run, over {videos}, is not complete. `motionscape run -o {layout.root}` carries on."
    else:
        yield f"The last run, over {videos}, is complete."
    for script, jobs in schedule.stages.items():
        total, now = jobs.total, sum(job.script == script for job in running)
        yield f"  {script:20}{total - len(waiting[script]):>7,} of {total:,} done" + f", {now:,} running" * bool(now)
    if failures := [job for job in unfinished if job not in running]:
        yield f"Failed ({len(failures):,}):"
        yield from failure_lines(layout, run, failures)
    yield ""
    if not waiting.get("dataset", waiting) and layout.tally.exists():
        yield from tally_lines(read_json(layout.tally, Tally))
        return
    is_there = layout.metadata.exists()
    yield "The dataset is still that of an earlier run." if is_there else "There is no dataset yet."
    unjudged = {job["video"] for job in waiting.get("spans", ())}
    if judged := [video for video in run.by_id if "spans" in waiting and video not in unjudged]:
        tally = Tally(judged)
        for video in judged:
            if (files := layout.video(video)).ledger.exists():
                tally.count(run.by_id[video].name, Ledger.load(files.ledger), _info(layout, video)["fault"])
        yield "The videos that are finished so far:"
        yield from tally_lines(tally)


def _of_video(layout: Layout, run: Run, schedule: Schedule, source: Source) -> Iterator[str]:
    yield source.name
    files, mine = layout.video(source.id), {"video": source.id}
    listed = [script for script, jobs in schedule.stages.items() if mine in jobs.to_run]
    to_do = [script for script in listed if not schedule.is_done(layout, script, mine)]
    unfinished = [job for job in unfinished_jobs(layout, schedule.run) if job.video == source.id]
    yield from failure_lines(layout, run, (job for job in unfinished if not is_locked(layout.root / job.lock)))
    yield from [f"  Still to do: {', '.join(to_do)}."] * bool(to_do)
    if not (files.ledger.exists() and files.info.exists()):
        yield "  Its spans have not been decided yet."
        return
    if "spans" in to_do or (listed and "spans" not in schedule.stages):
        yield "  These spans are those of an earlier run."
    # The settings that the jobs really had, which a later run may have changed.
    records = JobRecords(layout, []).of(source.id).values()
    settings = dict(dotted(run.config)) | {
        k: v for each in records for k, v in dotted(each.details().get("settings", {}))
    }
    ledger, content_hash = Ledger.load(files.ledger), _info(layout, source.id)["content_hash"]
    edits = run.edit_index.of(source.name, content_hash)
    for row in sorted([*ledger.clips, *ledger.rejected], key=lambda row: row["start_frame"]):
        where = f"{row['start_s']:8.2f} to {row['end_s']:8.2f} s  frames {row['start_frame']} to {row['end_frame']}"
        if "reason" in row:
            fate = f"dropped by {row['stage']}: {row['reason']}"
            causes = [f"{name}={_shown(settings.get(name))}" for name in deciding_settings(row["stage"], row["reason"])]
        else:
            fate, causes = f"clip {clip_id(source.name, content_hash, row['start_frame'], row['end_frame'])}", []
        causes += [f"edits row {edit.row}: {edit.action or 'caption'}" for edit in edits if _overlaps(edit, row)]
        yield f"  {where:50}{fate}" + f" ({', '.join(causes)})" * bool(causes)


def _info(layout: Layout, video: str) -> dict[str, Any]:
    return json.loads(layout.video(video).info.read_bytes())


def _overlaps(edit: Edit, row: dict[str, Any]) -> bool:
    span = edit.time_range
    in_time = span.start_s < row["end_s"] - 0.01 and (span.end_s is None or span.end_s > row["start_s"] + 0.01)
    return in_time and span.start_frame < row["end_frame"] and (span.end_frame or row["end_frame"]) > row["start_frame"]


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
