"""How a dataset was made: format version, settings, package versions, model revisions and devices."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from motionscape import __version__
from motionscape.core.files import atomic
from motionscape.records.format_version import FORMAT_VERSION
from motionscape.sources.urls import without_credentials


def write_provenance(path: Path, settings: dict[str, Any], notes_files: Iterable[Path]) -> None:
    """Each fact is a list, since the jobs of one dataset may have run on different machines."""
    stages: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for file in notes_files:
        notes = json.loads(file.read_bytes())
        facts = {key: notes[key] for key in ("device", "precision") if key in notes}
        for key, value in (facts | notes.get("models", {}) | notes["versions"]).items():
            stages[file.stem][key].add(value)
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
    return without_credentials(value) if isinstance(value, str) else value
