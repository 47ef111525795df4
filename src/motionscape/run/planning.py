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
from motionscape.core.errors import RunError
from motionscape.core.layout import Layout
from motionscape.core.locks import lock_until_exit
from motionscape.core.progress import console
from motionscape.core.terminal import counted, printable
from motionscape.run.record import Run
from motionscape.run.workflow import SNAKEFILE, workflow_folder
from motionscape.sources.edits import read_edits
from motionscape.sources.excluding import _Index, without_excluded
from motionscape.sources.folders import videos_in
from motionscape.sources.listing import list_sources
from motionscape.sources.source import Source
from motionscape.sources.urls import is_url

SAMPLE = Source("sample.mp4", str(Layout().sample))
LOCK_WAIT_S = 1  # `status` holds the lock for a moment to test it
UNSHOWN = ("videos", "exclude")  # long, and URLs may hold passwords
FOR_ONE_RUN = {"output": True, "add": True, "prune": True, "download": {"retry_unavailable": True}}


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
    last = _last_given(layout, defaults)
    carries_on = not (_only(given, "videos") if named.add else named).videos
    if carries_on:
        given = merged(last, {key: value for key, value in given.items() if key != "videos"})
    elif last.get("edits"):
        given = {"edits": last["edits"]} | given  # corrections belong to the dataset, whichever videos are named
    settings = load_config(merged(defaults, given))
    if not carries_on and last.get("videos"):
        _tell_of_settings_left_out(last, given, settings)

    remembered = list(map(_absolute, settings.videos))
    present = _still_there(remembered, settings.output) if carries_on else list(settings.videos)
    added = list(map(_absolute, settings.add))
    videos = tuple(dict.fromkeys([*(map(_absolute, present) if settings.prune else remembered), *added]))
    if remembered and not (present or added):
        raise RunError(f"None of the videos that {settings.output} was made from is there now. Name the videos.")
    listed = list_sources([*present, *settings.add], (), settings.output) if videos else [SAMPLE]
    if not (sources := without_excluded(listed, settings.exclude) if videos else listed):
        raise RunError("`exclude` leaves no video.")
    if carries_on and remembered:
        shown = [
            f"{key}={json.dumps(value)}" for key, value in dotted(last) if key not in UNSHOWN and len(str(value)) < 60
        ]
        console.warning(
            f"Carrying on with {counted(len(sources), 'video')}. The last run set: {' '.join(shown) or 'nothing'}"
        )

    settings = settings.model_copy(update={"videos": videos, "exclude": _lasting_exclude(settings.exclude, listed)})
    to_remember = _restricted(settings.model_dump(mode="json", exclude=FOR_ONE_RUN), given | {"videos": videos})  # type: ignore[arg-type]
    sheet = settings.edits or layout.edits
    edits = read_edits(sheet, listed) if settings.edits or sheet.exists() else []
    own_snakefile = None if Path(snakefile).samefile(SNAKEFILE) else _absolute(snakefile)
    return Plan(settings, Run(settings.model_dump(mode="json"), sources, edits, to_remember, own_snakefile), listed)


def merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Groups of settings are joined key by key, as Snakemake joins them."""
    both = {key for key in over if isinstance(over[key], Mapping) and isinstance(under.get(key), Mapping)}
    return {**under, **{key: merged(under[key], value) if key in both else value for key, value in over.items()}}


def _only(values: Mapping[str, Any], *keys: str) -> Config:
    """These few settings, which are needed to find the rest."""
    return load_config({"relevance": {"enabled": False}} | {key: values[key] for key in keys if key in values})


def _last_given(layout: Layout, defaults: Mapping[str, Any]) -> dict[str, Any]:
    if not layout.run.exists():
        return {}
    try:
        run = Run.load(layout)
    except (ValueError, KeyError, TypeError):
        raise RunError(f"{layout.run} is damaged. Delete it, and name the videos and settings again.") from None
    if run.given is not None:
        return run.given
    # Version 0.1 recorded every setting. Its default for the key's variable must not pass for the user's choice.
    usual = load_config(defaults).model_dump(mode="json")
    usual = merged(usual, {"output": run.config["output"], "caption": {"key_variable": "OPENAI_API_KEY"}})
    return _differences(merged(run.config, {"download": {"retry_unavailable": False}}), usual)


def _differences(values: Mapping[str, Any], usual: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _differences(value, usual[key]) if isinstance(value, dict) and isinstance(usual.get(key), dict) else value
        for key, value in values.items()
        if value != usual.get(key)
    }


def _restricted(values: Mapping[str, Any], to: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _restricted(value, to[key]) if isinstance(value, dict) and isinstance(to[key], Mapping) else value
        for key, value in values.items()
        if key in to
    }


def dotted(values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each setting under the name that the manual gives it."""
    for key, value in values.items():
        yield from ((f"{key}.{k}", v) for k, v in dotted(value)) if isinstance(value, Mapping) else [(key, value)]


def _tell_of_settings_left_out(last: Mapping[str, Any], given: Mapping[str, Any], settings: Config) -> None:
    now, named = dict(dotted(settings.model_dump(mode="json"))), {"videos", *dict(dotted(given))}
    if names := [name for name, value in dotted(last) if name not in named and now.get(name) != value]:
        console.warning(f"The last run also set {', '.join(names)}. A run that names its videos starts afresh.")


def _absolute(entry: str) -> str:
    return entry if is_url(entry) else str(Path(entry).expanduser().absolute())


def _still_there(entries: list[str], output: Path) -> list[str]:
    """A missing one is no error here: the run stops later if that would cost the dataset anything."""
    present = []
    for entry in entries:
        path = Path(entry)
        if is_url(entry) or (next(videos_in(path, output), None) if path.is_dir() else path.exists()):
            present.append(entry)
        else:
            console.warning(f"The last run read {printable(entry)}, which is now missing or empty.")
    return present


def _lasting_exclude(exclude: tuple[str, ...], listed: list[Source]) -> tuple[str, ...]:
    """Relative paths are made absolute, so that they mean the same to a later run in another folder."""
    index = _Index(listed if exclude else [])
    meant = {entry: index.names_meant_by(entry) for entry in exclude}
    return tuple(
        _absolute(entry) if names and names == index.names_meant_by(_absolute(entry)) else entry
        for entry, names in meant.items()
    )
