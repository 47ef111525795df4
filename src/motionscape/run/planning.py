"""From what the user typed, and what the output folder remembers, to a run's settings, videos and edits."""

import functools
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from motionscape.config.loading import load_config
from motionscape.config.root import Config
from motionscape.config.trees import merged
from motionscape.core.errors import RunError
from motionscape.core.layout import Layout
from motionscape.core.locks import lock_until_exit
from motionscape.core.progress import console
from motionscape.core.terminal import counted, printable
from motionscape.run import last_run
from motionscape.run.record import Run
from motionscape.run.workflow import SNAKEFILE, workflow_folder
from motionscape.sources.edits import read_edits
from motionscape.sources.excluding import without_excluded
from motionscape.sources.index import SourceIndex
from motionscape.sources.listing import list_sources
from motionscape.sources.source import Source

SAMPLE = Source("sample.mp4", str(Layout().sample))
LOCK_WAIT_S = 1  # `status` holds the lock for a moment to test it


@dataclass
class Plan:
    settings: Config
    run: Run
    listed: list[Source]  # with the videos that `exclude` names
    is_claimed: bool = False

    @contextmanager
    def claiming(self, layout: Layout, dry_run: bool) -> Iterator[None]:
        """Takes the output folder until this process ends. The run is recorded only if the block's checks pass."""
        is_due = not (dry_run or self.is_claimed)
        if is_due and not lock_until_exit(layout.run_lock, LOCK_WAIT_S):
            raise RunError(f"Another run is writing to {layout.root.absolute()}. Wait for it, or stop it.")
        yield
        if is_due:
            self.is_claimed = True
            self.run.save(layout)


def plan_run(given: Mapping[str, Any], snakefile: str, is_job: bool) -> Plan:
    """`given` are the user's own settings. `is_job` is for a cluster job, which must see what its run saw."""
    return _plan_once(json.dumps(given, default=str), str(snakefile), is_job)


@functools.cache  # Snakemake reads a module again for each `use rule`, by then inside the output folder
def _plan_once(given_json: str, snakefile: str, is_job: bool) -> Plan:
    defaults = yaml.safe_load((workflow_folder() / "config.yaml").read_text(encoding="utf-8"))
    given = json.loads(given_json)
    if is_job:
        run = Run.load(Layout(_only(defaults | given, "output").output))
        return Plan(Config.model_validate(run.config), run, run.sources)

    named = _only(defaults | given, "output", "videos", "add")
    layout = Layout(named.output)
    last = last_run.last_given(layout, defaults)
    carries_on = not (_only(given, "videos") if named.add else named).videos
    if carries_on:
        given = last_run.carried_on(last, given)
    elif last.get("edits"):
        given = {"edits": last["edits"]} | given  # corrections belong to the dataset, whichever videos are named
    settings, listed = _with_videos(load_config(merged(defaults, given)), carries_on)
    if not (sources := without_excluded(listed, settings.exclude) if settings.videos else listed):
        raise RunError("`exclude` leaves no video.")
    _refuse_excluded_additions(settings, listed, sources)
    remembered = last_run.to_remember(settings, given)
    if last.get("videos") and carries_on:
        console.warning(f"Carrying on with {counted(len(sources), 'video')}. {last_run.described(remembered)}")
    elif last.get("videos"):
        last_run.tell_of_settings_left_out(last, given, settings)
    sheet = settings.edits or layout.edits
    edits = read_edits(sheet, listed) if settings.edits or sheet.exists() else []
    own_snakefile = None if Path(snakefile).samefile(SNAKEFILE) else last_run.absolute(snakefile)
    return Plan(settings, Run(settings.model_dump(mode="json"), sources, edits, remembered, own_snakefile), listed)


def _with_videos(settings: Config, carries_on: bool) -> tuple[Config, list[Source]]:
    """The settings with the added videos among `videos`, and all the sources that those name."""
    present = last_run.still_there(settings.videos, settings.output) if carries_on else [*settings.videos]
    if settings.videos and not (present or settings.add):
        raise RunError(f"None of the videos that {settings.output} was made from is there now. Name the videos.")
    # A folder that is missing today stays on the list, unless the user gives it up.
    videos = tuple(
        dict.fromkeys(map(last_run.absolute, [*(present if settings.prune else settings.videos), *settings.add]))
    )
    listed = list_sources([*present, *settings.add], (), settings.output) if videos else [SAMPLE]
    exclude = last_run.lasting_exclude(settings.exclude, listed)
    return settings.model_copy(update={"videos": videos, "exclude": exclude}), listed


def _refuse_excluded_additions(settings: Config, listed: list[Source], sources: list[Source]) -> None:
    if settings.add and settings.exclude:
        index, used = SourceIndex(listed), {source.name for source in sources}
        for names in map(index.names_meant_by, settings.add):
            if names and used.isdisjoint(names):
                raise RunError(f"{printable(min(names))} can't be added while `exclude` names it. Set `exclude` anew.")


def _only(values: Mapping[str, Any], *keys: str) -> Config:
    """These few settings, which are needed to find the rest."""
    return load_config({"relevance": {"enabled": False}} | {key: values[key] for key in keys if key in values})
