"""Settings that the chosen back end would ignore.

They are judged on the whole configuration, and not by each group's validators, since a job is handed only a part.
"""

from collections.abc import Iterable

from motionscape.config.caption import OPENAI_KEY_VARIABLE
from motionscape.config.root import Config
from motionscape.config.section import Section
from motionscape.core.errors import RunError

ONLY_FOR_BACKEND = {
    "caption": {
        "local": "frames_shown batch_size",
        "openai": "base_url server_name key_variable detail max_requests concurrency retries timeout_seconds "
        "max_tokens temperature reasoning_effort check_first on_submit_host",
    },
    "pose": {"droid": "weights droid_pixels save_depth", "import": "folder"},
    "flow": {"ptlflow": "model checkpoint batch_size"},
}


def refuse_unused(config: Config) -> None:
    problems = []
    for group, backends in ONLY_FOR_BACKEND.items():
        section = getattr(config, group)
        for backend, keys in backends.items():
            problems += [
                f"{group}.{key} takes effect only with {group}.backend: {backend}, and the back end is "
                f"{section.backend}. Change that, or remove the setting."
                for key in changed(section, keys.split())
                if section.enabled and section.backend != backend
                # The runs of earlier versions recorded this as the default.
                if (key, getattr(section, key)) != ("key_variable", OPENAI_KEY_VARIABLE)
            ]
    if problems:
        raise RunError("\n".join(problems))


def changed(section: Section, keys: Iterable[str]) -> list[str]:
    """Those that differ from their defaults."""
    return [key for key in keys if getattr(section, key) != type(section).model_fields[key].default]
