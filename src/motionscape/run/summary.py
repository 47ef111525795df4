"""What the terminal shows when a run ends."""

import json
import shlex
import sys
from collections import Counter
from collections.abc import Iterator

from motionscape.core.files import read_json
from motionscape.core.layout import Layout
from motionscape.records.tally import Tally
from motionscape.run.record import Run

MOST_LINES = 12


def print_summary(layout: Layout) -> None:
    run = Run.load(layout)
    notes = layout.notes / "dataset.json"
    is_fresh = notes.exists() and json.loads(notes.read_bytes())["run"] == run.id
    lines = list(_tally_lines(read_json(layout.tally, Tally))) if is_fresh else []
    places = {"Dataset": layout.dataset, "Rejected": layout.rejected, "Report": layout.report / "index.html"}
    places |= {"Exports": layout.exports, "Experiments": layout.experiments}
    _show([*lines, *_usage_lines(layout, run), ""])
    if not layout.tally.exists():  # a dataset may be there, but the stages that just ran have outdated it
        places = {"Work so far": layout.work}
    _show([f"{name + ':':13}{path.absolute()}" for name, path in places.items() if path.exists()])


def print_failures(layout: Layout) -> None:
    run = Run.load(layout)
    names = {source.id: source.name for source in run.sources}
    failures = [json.loads(path.read_bytes()) for path in sorted(layout.unfinished.glob("[!.]*.json"))]
    lines = ["", "The run is not complete. All finished work is kept, and running again takes it up from there."]
    for failure in failures:
        subject = f"{names[failure['video']]}: " if failure["video"] else ""
        lines.append(f"  {subject}{failure['script']} failed: {failure['cause']}")
        lines.append(f"    log: {(layout.root / failure['log']).absolute()}")
    failed = sorted({names[failure["video"]] for failure in failures if failure["video"]})
    if failed and len(failed) < len(names):
        exclude = json.dumps([*run.config["exclude"], *failed], ensure_ascii=False)
        lines.append(f"To assemble the dataset without them, add to --config: {shlex.quote(f'exclude={exclude}')}")
    _show([*lines, *_usage_lines(layout, run)])


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def _tally_lines(tally: Tally) -> Iterator[str]:
    total_s, videos = tally.total_s or 1, len(tally.video_ids)
    yield ""
    yield (
        f"Kept {tally.clips:,} clip{'s' * (tally.clips != 1)}, {duration(tally.kept_s)} "
        f"({tally.kept_s / total_s:.0%}) of {duration(tally.total_s)} in {videos:,} video{'s' * (videos != 1)}."
    )
    drops = [(s, stage, reason) for stage, reasons in tally.dropped_s.items() for reason, s in reasons.items()]
    drops.sort(reverse=True)
    if rest := drops[MOST_LINES:]:
        drops[MOST_LINES:] = [(sum(drop[0] for drop in rest), "", f"{len(rest)} other reasons")]
    yield from ["Dropped:"] * bool(drops)
    for seconds, stage, reason in drops:
        yield f"  {duration(seconds):>9} {seconds / total_s:4.0%}  {stage:13}{reason}"
    yield from [f"Not readable ({len(tally.unreadable)}):"] * bool(tally.unreadable)
    for source, fault in list(tally.unreadable.items())[:MOST_LINES]:
        yield f"  {source}: {fault}"


def _usage_lines(layout: Layout, run: Run) -> Iterator[str]:
    usage: Counter[str] = Counter()
    for source in run.sources:
        path = layout.video(source.id).notes / "captions.json"
        if path.exists() and (notes := json.loads(path.read_bytes()))["run"] == run.id:
            usage.update(notes.get("usage", {}))
    if run.config["caption"]["backend"] == "openai":
        from motionscape.stages.captions.request_limits import run_usage

        usage = Counter({**usage, **run_usage(layout.locks, run.id)})  # which also counts failed and retried jobs
    if counts := [f"{count:,} {name.replace('_', ' ')}" for name, count in usage.items() if count]:
        yield f"Captions in this run: {', '.join(counts)}."


def _show(lines: list[str]) -> None:
    # A file's name must not be able to steer the terminal.
    print(*("".join(c if c.isprintable() else "?" for c in line) for line in lines), sep="\n", file=sys.stderr)
