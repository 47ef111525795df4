"""How a dataset was made: format version, settings, package versions, model revisions and devices."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from motionscape import __version__
from motionscape.core.files import atomic
from motionscape.records.format_version import FORMAT_VERSION
from motionscape.sources.urls import with_public_urls


def write_provenance(path: Path, settings: dict[str, Any], jobs: Iterable[tuple[str, dict[str, Any]]]) -> None:
    """`jobs` has the stage and the record of every job behind the dataset.

    Each fact is a list, since those jobs may have run on different machines, or reused work that was stored long ago.
    """
    stages: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    used: dict[str, list[Any]] = defaultdict(list)
    for stage, record in jobs:
        facts = {key: record[key] for key in ("device", "precision") if key in record} | record.get("models", {})
        for key, values in ({key: [value] for key, value in facts.items()} | record["versions"]).items():
            stages[stage][key].update(values)
        for name, values in record.get("settings_used", {}).items():
            used[name] += [value for value in values if value not in used[name]]
    settings = json.loads(json.dumps(settings))
    # A stored answer is used even if it was bought with other settings, and these are the ones to name.
    for name, values in used.items():
        group, key = name.split(".")
        if values:
            settings[group][key] = values[0] if len(values) == 1 else sorted(values, key=str)
    provenance = {
        "format_version": FORMAT_VERSION,
        "motionscape": __version__,
        "settings": _public(settings),
        "stages": {stage: {key: sorted(values) for key, values in facts.items()} for stage, facts in stages.items()},
    }
    with atomic(path) as partial:
        partial.write_text(json.dumps(provenance, indent=1, sort_keys=True))


def _public(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _public(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_public, value))
    return with_public_urls(value) if isinstance(value, str) else value
