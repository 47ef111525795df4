"""The `motionscape` command. Imports wait until a subcommand needs them, so that `--help` is instant."""

import argparse
import logging
import os
import sys
from pathlib import Path

from motionscape import __version__
from motionscape.core.errors import RunError
from motionscape.core.progress import console
from motionscape.core.terminal import printable
from motionscape.run.command import last_snakefile, snakemake_command


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    split = argv.index("--") if "--" in argv and argv[0] in ("run", "add") else len(argv)
    parser = _parser()
    arguments, unknown = parser.parse_known_args(argv[:split], argparse.Namespace(snakemake=argv[split + 1 :]))
    if unknown:
        hint = ". Snakemake's options, such as --dry-run, go after `--`." if arguments.command is _run else ""
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    logging.basicConfig(format="%(message)s")
    console.setLevel(logging.INFO)
    try:
        return arguments.command(arguments)
    except (RunError, OSError) as error:
        print(f"motionscape: {error}", file=sys.stderr)
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("motionscape", description="Turn drone video into training data for world models.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    for name, purpose, about_videos in (
        ("run", "make a dataset from videos", "with none, the output folder's last videos and settings, or a sample"),
        ("add", "add videos to a dataset", "they join the output folder's last videos, under its last settings"),
    ):
        run = commands.add_parser(
            name,
            help=purpose,
            usage=f"motionscape {name} [VIDEO ...] [--output DIR] [--set KEY=VALUE] [-- SNAKEMAKE ARGS]",
            epilog="Examples of what may follow --:  segments | --configfile mine.yaml | --profile slurm | --dry-run",
        )
        run.add_argument(
            "videos", nargs="*", metavar="VIDEO", help=f"a file, folder, URL, list or sheet; {about_videos}"
        )
        run.add_argument("--video", action="append", default=[], help="the same, for a name that begins with a dash")
        run.add_argument("-o", "--output", metavar="DIR", help="where the results go (default: results)")
        run.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="such as pose.enabled=false")
        run.add_argument("--preset", choices=["paper"], help="start from the paper's own models and settings")
        run.add_argument("--snakefile", type=Path, metavar="FILE", help="one of your own, which adds rules to ours")
        run.set_defaults(command=_run, videos_key="videos" if name == "run" else "add")

    status = commands.add_parser("status", help="show how far a run is, or what became of one video")
    status.add_argument("output", type=Path, nargs="?", default=Path("results"), metavar="DIR", help="default: results")
    status.add_argument("video", nargs="?", metavar="VIDEO", help="a video's name, path or URL")
    status.set_defaults(command=_status)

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


def _status(arguments: argparse.Namespace) -> int:
    from motionscape.run.status import status

    print(*map(printable, status(arguments.output, arguments.video)), sep="\n")
    return 0


def _run(arguments: argparse.Namespace) -> int:
    videos = [*arguments.videos, *arguments.video]
    if arguments.videos_key == "add" and not videos:
        raise RunError("Name the videos to add.")
    values = {key: value for key, value in ((arguments.videos_key, videos), ("output", arguments.output)) if value}
    carries_on = "videos" not in values
    snakefile = arguments.snakefile or (last_snakefile(Path(arguments.output or "results")) if carries_on else None)
    command = snakemake_command(values, arguments.set, arguments.preset, snakefile, arguments.snakemake)
    os.execv(command[0], command)
