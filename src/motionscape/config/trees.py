"""Settings as nested dictionaries, before they are checked or after they are saved."""

from collections.abc import Iterator, Mapping
from typing import Any


def merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Groups of settings are joined key by key, as Snakemake joins them."""
    both = {key for key in over if isinstance(over[key], Mapping) and isinstance(under.get(key), Mapping)}
    return {**under, **{key: merged(under[key], value) if key in both else value for key, value in over.items()}}


def differences(values: Mapping[str, Any], usual: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: differences(value, usual[key]) if isinstance(value, dict) and isinstance(usual.get(key), dict) else value
        for key, value in values.items()
        if value != usual.get(key)
    }


def restricted(values: Mapping[str, Any], to: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: restricted(value, to[key]) if isinstance(value, dict) and isinstance(to[key], Mapping) else value
        for key, value in values.items()
        if key in to
    }


def dotted(values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each setting under the name that the manual gives it."""
    for key, value in values.items():
        yield from ((f"{key}.{k}", v) for k, v in dotted(value)) if isinstance(value, Mapping) else [(key, value)]
