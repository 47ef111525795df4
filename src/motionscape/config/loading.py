"""Checking what the user typed, and handing each job the settings that it depends on."""

import difflib
import re
from collections.abc import Iterable, Mapping
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from motionscape.config.root import Config
from motionscape.config.section import Section
from motionscape.config.unused import refuse_unused
from motionscape.core.errors import RunError


def load_config(values: Mapping[str, Any]) -> Config:
    try:
        config = Config.model_validate(_with_nulls({"output": "results", **values}))
    except ValidationError as error:
        raise RunError("\n".join(explain(Config, problem) for problem in error.errors())) from None
    refuse_unused(config)
    if config.relevance.enabled and not (config.relevance.wanted and config.relevance.unwanted):
        raise RunError("relevance.wanted and relevance.unwanted each need at least one prompt.")
    if file := next((path for path in (config.output, *config.output.parents) if path.is_file()), None):
        raise RunError(f"output: {file} is a file, not a folder.")
    return config


def explain(root: type[Section], problem: ErrorDetails) -> str:
    keys = [str(key) for key in problem["loc"] if isinstance(key, str)]
    section: type[Section] | None = root
    for key in keys[:-1]:
        section = section and subsection(section, key)
    name = ".".join(keys)
    if problem["type"] == "extra_forbidden" and re.search("[:=]", keys[-1]):
        # What follows the sign is not quoted back: it may be a key.
        return f"{re.split('[:=]', name)[0]} needs a colon and a space before its value, as in {{enabled: false}}."
    if problem["type"] == "extra_forbidden" and section:
        guess = difflib.get_close_matches(keys[-1], section.model_fields, n=1)
        hint = f" Did you mean {guess[0]}?" if guess else ""
        return f"{name} is not a setting.{hint} The keys here are: {', '.join(section.model_fields)}."
    if problem["type"] == "model_type" and section and keys and (inner := subsection(section, keys[-1])):
        return f"{name} is {problem['input']!r}, but takes keys, as in {{key: value}}: {', '.join(inner.model_fields)}."
    cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    cause = cause.replace("a valid tuple", "a list, as in [a, b]")
    # A whole group is not quoted back: it may hold a password.
    value = "" if isinstance(problem["input"], dict) else f" is {problem['input']!r}"
    return f"{name}{value}: {cause}.".removeprefix(": ")


def subsection(section: type[Section], key: str) -> type[Section] | None:
    kind = section.model_fields[key].annotation if key in section.model_fields else None
    return next(
        (each for each in (kind, *get_args(kind)) if isinstance(each, type) and issubclass(each, Section)), None
    )


def pick(config: Config, keys: Iterable[str]) -> dict[str, Any]:
    """The settings under these dotted keys, nested as in the whole."""
    whole, picked = config.model_dump(mode="json"), dict[str, Any]()
    for key in keys:
        *path, last = key.split(".")
        source, target = whole, picked
        for step in path:
            source, target = source[step], target.setdefault(step, {})
        target[last] = source[last]
    return picked


def config_of_only(picked: Mapping[str, Any]) -> Config:
    """Reading any other setting raises AttributeError, instead of giving a default that the user may have changed."""
    config = Config.model_validate(picked)
    _drop_unset(config)
    return config


def _drop_unset(section: Section) -> None:
    for key, value in list(vars(section).items()):
        if key not in section.model_fields_set:
            del vars(section)[key]
        elif isinstance(value, Section):
            _drop_unset(value)


def _with_nulls(value: Any) -> Any:
    # Snakemake passes the values inside `--config 'group={key: null}'` as strings.
    if isinstance(value, Mapping):
        return {key: _with_nulls(each) for key, each in value.items()}
    return None if value in ("null", "~") else value
