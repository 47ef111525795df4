"""The settings and videos that an output folder remembers from its last run."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from motionscape.config.loading import load_config
from motionscape.config.root import Config
from motionscape.config.trees import differences, dotted, merged, restricted
from motionscape.config.unused import ONLY_FOR_BACKEND
from motionscape.core.errors import RunError
from motionscape.core.layout import Layout
from motionscape.core.progress import console
from motionscape.core.terminal import printable
from motionscape.outputs.exports.check import HONOURED_BY
from motionscape.run.record import Run
from motionscape.sources.folders import videos_in
from motionscape.sources.index import SourceIndex
from motionscape.sources.source import Source
from motionscape.sources.urls import is_url, with_public_urls

FOR_ONE_RUN: Any = {"output": True, "add": True, "prune": True, "download": {"retry_unavailable": True}}
LONGEST_SHOWN = 60


def last_given(layout: Layout, defaults: Mapping[str, Any]) -> dict[str, Any]:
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
    return differences(merged(run.config, {"download": {"retry_unavailable": False}}), usual)


def to_remember(settings: Config, given: Mapping[str, Any]) -> dict[str, Any]:
    """The videos and the settings that the user named, with every path absolute."""
    return restricted(settings.model_dump(mode="json", exclude=FOR_ONE_RUN), {"videos": None, **given})


def carried_on(last: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The last run's settings under the new ones, less those of a back end or format that is now given up."""
    last, named = dict(last), dict(dotted(given))
    given_up = {
        group: ["model", *" ".join(backends.values()).split()]
        for group, backends in ONLY_FOR_BACKEND.items()
        if named.get(f"{group}.backend") not in (None, last.get(group, {}).get("backend"))
    }
    if formats := str(named.get("export.formats") or ""):
        given_up["export"] = [key for key, users in HONOURED_BY.items() if not any(each in formats for each in users)]
    for group in given_up.keys() & last.keys():
        last[group] = {key: value for key, value in last[group].items() if key not in given_up[group]}
    return merged(last, {key: value for key, value in given.items() if key != "videos"})


def described(given: Mapping[str, Any]) -> str:
    texts = ((key, json.dumps(value)) for key, value in dotted(given) if key not in ("videos", "exclude"))
    return with_public_urls(" ".join(f"{key}={text if len(text) <= LONGEST_SHOWN else '…'}" for key, text in texts))


def tell_of_settings_left_out(last: Mapping[str, Any], given: Mapping[str, Any], settings: Config) -> None:
    now, named = dict(dotted(settings.model_dump(mode="json"))), {"videos", *dict(dotted(given))}
    if names := [name for name, value in dotted(last) if name not in named and now.get(name) != value]:
        console.warning(f"The last run also set {', '.join(names)}. A run that names its videos starts afresh.")


def absolute(entry: str) -> str:
    return entry if is_url(entry) else str(Path(entry).expanduser().absolute())


def still_there(entries: tuple[str, ...], output: Path) -> list[str]:
    """A missing one is no error here: the run stops later if that would cost the dataset anything."""
    present = []
    for entry in entries:
        path = Path(entry)
        if is_url(entry) or (next(videos_in(path, output), None) if path.is_dir() else path.exists()):
            present.append(entry)
        else:
            console.warning(f"The last run read {printable(entry)}, which is now missing or empty.")
    return present


def lasting_exclude(exclude: tuple[str, ...], listed: list[Source]) -> tuple[str, ...]:
    """Relative paths are made absolute, so that they mean the same to a later run in another folder."""
    index = SourceIndex(listed if exclude else [])
    meant = {entry: index.names_meant_by(entry) for entry in exclude}
    return tuple(
        absolute(entry) if names and names == index.names_meant_by(absolute(entry)) else entry
        for entry, names in meant.items()
    )
