"""What the terminal shows when a run ends."""

import json
import shlex
import sys
from collections import Counter
from collections.abc import Iterable, Iterator

from motionscape.core.files import read_json
from motionscape.core.layout import Layout
from motionscape.core.terminal import counted, duration, first_few, printable
from motionscape.records.tally import Tally
from motionscape.run.job_records import read_record, record_path
from motionscape.run.record import Run
from motionscape.run.schedule import Schedule
from motionscape.run.unfinished import Unfinished, unfinished_jobs
from motionscape.sources.urls import with_public_urls

MOST_REASONS = 12


def print_summary(layout: Layout) -> None:
    run, schedule = Run.load(layout), Schedule.load(layout)
    is_fresh = read_record(record_path(layout, "dataset", {})).get("run") == run.id
    lines = ["", *tally_lines(read_json(layout.tally, Tally))] if is_fresh else []
    places = {"Dataset": layout.dataset, "Rejected": layout.rejected, "Report": layout.report / "index.html"}
    places |= {"Exports": layout.exports, "Experiments": layout.experiments}
    if "dataset" not in schedule.stages:  # a dataset may be there, but the stages that ran have outdated it
        places = {"Work so far": layout.work}
    lines += [*_usage_lines(layout, run), ""]
    _show(lines + [f"{name + ':':13}{path.absolute()}" for name, path in places.items() if path.exists()])


def print_failures(layout: Layout) -> None:
    run = Run.load(layout)
    failures = unfinished_jobs(layout, run.id)
    lines = ["", "The run is not complete. All finished work is kept, and running again takes it up from there."]
    lines += failure_lines(layout, run, failures)
    failed = sorted({run.by_id[failure.video].name for failure in failures if failure.video})
    if failed and len(failed) < len(run.sources):
        exclude = json.dumps([*map(with_public_urls, run.config["exclude"]), *failed], ensure_ascii=False)
        lines.append(f"To assemble the dataset without them, add to --config: {shlex.quote(f'exclude={exclude}')}")
    _show([*lines, *_usage_lines(layout, run)])


def failure_lines(layout: Layout, run: Run, failures: Iterable[Unfinished]) -> Iterator[str]:
    for failure in failures:
        subject = f"{run.by_id[failure.video].name}: " if failure.video in run.by_id else ""
        yield f"  {subject}{failure.script} failed: {failure.cause}"
        yield f"    log: {(layout.root / failure.log).absolute()}"


def tally_lines(tally: Tally) -> Iterator[str]:
    total_s = tally.total_s or 1
    yield (
        f"Kept {counted(tally.clips, 'clip')}, {duration(tally.kept_s)} "
        f"({tally.kept_s / total_s:.0%}) of {duration(tally.total_s)} in {counted(len(tally.video_ids), 'video')}."
    )
    drops = [(s, stage, reason) for stage, reasons in tally.dropped_s.items() for reason, s in reasons.items()]
    drops.sort(reverse=True)
    if rest := drops[MOST_REASONS:]:
        drops[MOST_REASONS:] = [(sum(drop[0] for drop in rest), "", f"{len(rest)} other reasons")]
    yield from ["Dropped:"] * bool(drops)
    for seconds, stage, reason in drops:
        yield f"  {duration(seconds):>9} {seconds / total_s:4.0%}  {stage:13}{reason}"
    for heading, causes in (
        ("Gave no clip", tally.without_clips),
        ("Not readable", tally.unreadable),
        ("Edits that changed nothing", tally.idle_edits),
    ):
        if causes:
            yield f"{heading} ({len(causes):,}):"
            yield from first_few([f"{subject}: {cause}" for subject, cause in causes.items()])


def _usage_lines(layout: Layout, run: Run) -> Iterator[str]:
    usage: Counter[str] = Counter()
    for video in run.by_id:
        if (record := read_record(record_path(layout, "captions", {"video": video}))).get("run") == run.id:
            usage.update(record.get("usage", {}))
    if run.config["caption"]["backend"] == "openai":
        from motionscape.stages.captions.request_limits import run_usage

        usage = Counter({**usage, **run_usage(layout.locks, run.id)})  # which also counts failed and retried jobs
    if counts := [f"{count:,} {name.replace('_', ' ')}" for name, count in usage.items() if count]:
        yield f"Captions in this run: {', '.join(counts)}."


def _show(lines: list[str]) -> None:
    print(*map(printable, lines), sep="\n", file=sys.stderr)
