"""From the options of `motionscape run` to Snakemake's command line."""

import json
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from motionscape.core.errors import RunError
from motionscape.core.layout import Layout
from motionscape.run.workflow import SNAKEFILE, workflow_folder


def snakemake_command(
    values: Mapping[str, object],
    assignments: Sequence[str],
    preset: str | None,
    snakefile: Path | None,
    extra: list[str],
) -> list[str]:
    """`assignments` are those of `--set`, and `extra` is what the user typed for Snakemake."""
    folder, extra = workflow_folder(), list(extra)
    _refuse_dotted_keys(extra)
    for at, argument in enumerate(extra):
        is_ours = argument == "--profile=slurm" or (argument == "slurm" and extra[at - 1 : at] == ["--profile"])
        if is_ours and not Path("slurm").is_dir():
            extra[at] = argument.replace("slurm", str(folder / "slurm"))
    # As JSON, so that Snakemake reads no name as YAML of its own.
    settings = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in values.items()]
    extra = _with_option(extra, ("--config", "-C"), [*settings, *map(_nested, assignments)])
    extra = _with_option(
        extra, ("--configfile", "--configfiles"), [str(folder / "presets" / f"{preset}.yaml")] * bool(preset)
    )
    given = {argument.partition("=")[0] for argument in extra}
    cores = [] if given & {"--profile", "--executor", "-e", "--jobs", "-j"} else ["--cores", "all"]
    quiet = [] if given & {"--dry-run", "--dryrun", "-n"} else ["--quiet", "rules", "reason", "host"]
    # Snakemake finds our profile only beside our own Snakefile.
    profile = ["--workflow-profile", str(folder / "profiles" / "default")] * bool(snakefile)
    file = ["--snakefile", str(snakefile or SNAKEFILE)]
    return [sys.executable, "-m", "snakemake", *quiet, *cores, *profile, *file, *extra]


def last_snakefile(output: Path) -> Path | None:
    """The user's own Snakefile, if the folder's last run had one."""
    with suppress(OSError, ValueError):  # planning reports a damaged record
        path = json.loads(Layout(output.expanduser()).run.read_bytes()).get("snakefile")
        return Path(path) if path and Path(path).is_file() else None
    return None


def _nested(assignment: str) -> str:
    """Of `pose.gate.min_tracks=9`, the form that `--config` takes."""
    if not (found := re.fullmatch(r"(\w\w+)((?:\.[^.=]+)*)=(.*)", assignment, re.DOTALL)):
        # What was typed is not quoted back: it may be a key.
        raise RunError("--set takes a setting's name, an equals sign and its value, as in --set pose.enabled=false.")
    group, keys, text = found.groups()
    # Lists and groups are YAML. All else is text, whatever colons, commas or quotes it holds.
    value = text if text.startswith(("[", "{")) else json.dumps(text or "null", ensure_ascii=False)
    for key in reversed(keys.split(".")[1:]):
        value = f"{{{json.dumps(key, ensure_ascii=False)}: {value}}}"
    return f"{group}={value}"


def _refuse_dotted_keys(arguments: list[str]) -> None:
    """The manual names settings so, but Snakemake would answer with a traceback."""
    option = ""
    for argument in arguments:
        if argument.startswith("-"):
            option, _, argument = argument.partition("=")
        if option in ("--config", "-C") and re.match(r"\w+(\.\w+)+=", argument):
            raise RunError(f"--config takes no dots in a key. Write --set {shlex.quote(argument)} before the `--`.")


def _with_option(arguments: list[str], names: tuple[str, ...], values: list[str]) -> list[str]:
    """Snakemake keeps only the last of a repeated option, so our values join the user's."""
    if not values:
        return arguments
    for at, argument in reversed(list(enumerate(arguments))):
        name, _, value = argument.partition("=")
        if name in names:
            return [*arguments[:at], name, *values, *[value] * bool(value), *arguments[at + 1 :]]
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return [*arguments[:end], names[0], *values, *arguments[end:]]
