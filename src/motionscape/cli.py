"""The `motionscape` command. Imports wait until a subcommand needs them, so that `--help` is instant."""

import argparse
import json
import logging
import os
import re
import shlex
import sys
from pathlib import Path

from motionscape import __version__
from motionscape.core.errors import RunError
from motionscape.core.progress import console
from motionscape.run.workflow import workflow_folder


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    split = argv.index("--") if "--" in argv and argv[0] == "run" else len(argv)
    parser = _parser()
    arguments, unknown = parser.parse_known_args(argv[:split], argparse.Namespace(snakemake=argv[split + 1 :]))
    if unknown:
        hint = ". Snakemake's options, such as --config, go after `--`." if arguments.command is _run else ""
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    logging.basicConfig(format="%(message)s")
    console.setLevel(logging.INFO)
    try:
        return arguments.command(arguments)
    except RunError as error:
        print(f"motionscape: {error}", file=sys.stderr)
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("motionscape", description="Turn drone video into training data for world models.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser(
        "run",
        help="make a dataset from videos",
        usage="motionscape run [VIDEO ...] [--output DIR] [-- SNAKEMAKE ARGS]",
        epilog="Examples of what may follow --:  --config 'caption={enabled: false}'  |  --configfile mine.yaml  |  "
        "--profile slurm  |  --dry-run",
    )
    run.add_argument("videos", nargs="*", metavar="VIDEO", help="a file, folder, URL or sheet; none renders a sample")
    run.add_argument("--video", action="append", default=[], help="the same, for a name that begins with a dash")
    run.add_argument("-o", "--output", metavar="DIR", help="where the results go (default: results)")
    run.add_argument("--preset", choices=["paper"], help="start from the paper's own models and settings")
    run.set_defaults(command=_run)

    rebuild = commands.add_parser("rebuild", help="make a dataset from a release and its source videos")
    rebuild.add_argument("release", type=Path, metavar="RELEASE", help="the release's folder")
    rebuild.add_argument("-o", "--output", type=Path, default=Path("rebuilt"), metavar="DIR", help="default: rebuilt")
    rebuild.add_argument(
        "--sources", type=Path, action="append", default=[], metavar="FOLDER", help="look here first; may be repeated"
    )
    rebuild.add_argument("--offline", action="store_true", help="download nothing")
    rebuild.add_argument("--downloads", type=Path, metavar="DIR", help="where to keep downloads (default: your cache)")
    rebuild.add_argument("--cookies", type=Path, metavar="FILE", help="for sites that want a login")
    jobs = min(os.cpu_count() or 1, 8)
    rebuild.add_argument("-j", "--jobs", type=int, default=jobs, metavar="N", help="videos to work on at once")
    rebuild.set_defaults(command=_rebuild)

    verify = commands.add_parser("verify", help="check a dataset or a release")
    verify.add_argument("dataset", type=Path, metavar="DATASET", help="a dataset, a release or a run's output folder")
    verify.set_defaults(command=_verify)
    return parser


def _rebuild(arguments: argparse.Namespace) -> int:
    from motionscape.config.machines import DownloadSettings
    from motionscape.outputs.release.rebuild import rebuild

    downloads = None if arguments.offline else DownloadSettings(folder=arguments.downloads, cookies=arguments.cookies)
    print(result := rebuild(arguments.release, arguments.output, arguments.sources, downloads, max(arguments.jobs, 1)))
    return int(bool(result.missing))


def _verify(arguments: argparse.Namespace) -> int:
    from motionscape.outputs.release.verify import verify

    print(result := verify(arguments.dataset))
    return int(bool(result.problems))


def _run(arguments: argparse.Namespace) -> int:
    videos = [*arguments.videos, *arguments.video]
    command = snakemake_command(videos, arguments.output, arguments.preset, arguments.snakemake)
    os.execv(command[0], command)


def snakemake_command(videos: list[str], output: str | None, preset: str | None, extra: list[str]) -> list[str]:
    folder, extra = workflow_folder(), list(extra)
    _refuse_dotted_keys(extra)
    for at, argument in enumerate(extra):
        is_ours = argument == "--profile=slurm" or (argument == "slurm" and extra[at - 1 : at] == ["--profile"])
        if is_ours and not Path("slurm").is_dir():
            extra[at] = argument.replace("slurm", str(folder / "slurm"))
    # As JSON, so that Snakemake reads no name as YAML of its own.
    values = {"videos": videos, "output": output}
    settings = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in values.items() if value]
    extra = _with_option(extra, ("--config", "-C"), settings)
    extra = _with_option(
        extra, ("--configfile", "--configfiles"), [str(folder / "presets" / f"{preset}.yaml")] * bool(preset)
    )
    given = {argument.partition("=")[0] for argument in extra}
    cores = [] if given & {"--profile", "--executor", "-e", "--jobs", "-j"} else ["--cores", "all"]
    quiet = [] if given & {"--dry-run", "--dryrun", "-n"} else ["--quiet", "rules", "reason", "host"]
    return [sys.executable, "-m", "snakemake", *quiet, *cores, "--snakefile", str(folder / "Snakefile"), *extra]


def _refuse_dotted_keys(arguments: list[str]) -> None:
    """The manual names settings so, but Snakemake would answer with a traceback."""
    option = ""
    for argument in arguments:
        if argument.startswith("-"):
            option, _, argument = argument.partition("=")
        if option in ("--config", "-C") and (dotted := re.match(r"(\w+)((?:\.\w+)+)=(.*)", argument)):
            group, keys, value = dotted.groups()
            for key in reversed(keys[1:].split(".")):
                value = f"{{{key}: {value}}}"
            raise RunError(f"--config takes no dots in a key. Write {shlex.quote(f'{group}={value}')}.")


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
