"""The run's settings and videos, and what every rule is built from."""

import json
import math
import os
import shlex
import sys
import time
from pathlib import Path

# A checkout runs without being installed.
sys.path.insert(0, str(Path(workflow.basedir, "src")))

from snakemake.settings.enums import Quietness
from snakemake.settings.types import DeploymentMethod

from motionscape.config.loading import load_config, pick
from motionscape.config.root import Config
from motionscape.errors import RunError
from motionscape.hashing import PACKAGE, code_hash, digest
from motionscape.layout import Layout
from motionscape.run.record import Run
from motionscape.run.staleness import forget_outdated
from motionscape.run.summary import print_failures, print_summary
from motionscape.sources.listing import list_sources
from motionscape.sources.source import Source

LAYOUT = Layout()
VIDEO = LAYOUT.video("{video}")


def stop(error):
    sys.exit(f"\nMotionScape can't start. {error}\n")


def plan_run():
    settings = load_config(config)
    if not workflow.is_main_process:
        # A cluster job parses this file again, perhaps while videos come and go.
        run = Run.load(Layout(settings.output))
        return Config.model_validate(run.config), run.sources
    if not settings.videos:
        return settings, [Source("sample.mp4", str(LAYOUT.sample))]
    return settings, list_sources(settings.videos, settings.exclude, settings.output)


def begin_run():
    try:
        Run(SETTINGS.model_dump(mode="json"), list(SOURCES.values())).begin(LAYOUT, JOBS)
    except RunError as error:
        stop(error)
    forget_outdated(LAYOUT, [Path(path) for each in workflow.dag.needrun_jobs() for path in each.output])


try:
    SETTINGS, SOURCES = plan_run()
except RunError as error:
    stop(error)
SOURCES = {source.id: source for source in SOURCES}


wildcard_constraints:
    video=r"\w+-[0-9a-f]{10}",


# Jobs are shell commands because Snakemake tracks `script:` files by date: a reinstall would rerun everything.
# The interpreter's path is in the prefix for a like reason: Snakemake doesn't record that.
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
LAUNCH = shlex.join(["python" if IN_CONDA else sys.executable, "-P", str(PACKAGE / "run" / "launch.py")])
shell.prefix('job() {{ exec {LAUNCH} "$@"; }};')
RUN = "job {threads} {resources.gpu} {log:q} {wildcards} -- {params:q}"
JOBS = {}

# By default glibc hands large buffers back after each use, and faulting them in again costs a quarter of a model's time.
os.environ.update(MALLOC_MMAP_MAX_="0", MALLOC_TRIM_THRESHOLD_="2000000000")

# With the rules hidden, "3 of 40 steps done" says all that the scheduler's other lines would.
if Quietness.RULES in (workflow.output_settings.quiet or ()):
    logger.addFilter(lambda record: not str(record.msg).startswith(("Select jobs", "Execute ", "Finished jobid")))


def job(script, *settings, **values):
    """A rule's first parameter. It changes, and the rule reruns, only with the script's code or these settings."""
    description = {"script": script, "settings": pick(SETTINGS, settings), **values}
    name = f"{script}-{digest(description)}"
    JOBS[name] = description
    return f"{name}@{code_hash(Path(workflow.basedir, 'scripts', f'{script}.py'))}"


def from_source(**getters):
    """A further parameter, with values taken from the job's Source. The script finds them in `job.params`."""
    return lambda wildcards: json.dumps({key: get(SOURCES[wildcards.video]) for key, get in getters.items()})


def every_video(pattern, enabled=True):
    """An input. It is a function so that cluster jobs, which each parse the workflow, list nothing."""
    return lambda wildcards: [str(pattern).replace("{video}", video) for video in SOURCES] if enabled else []


def video_log(stage):
    return LAYOUT.logs / "{video}" / f"{stage}.log"


def video_size(wildcards):
    """Thousands of frames, and megapixels in each. Until the video is ingested, a guess from its file's size."""
    if "video" not in wildcards.keys():
        return len(SOURCES) / 1000, 1
    try:
        with open(str(VIDEO.info).format(video=wildcards.video), "rb") as file:
            info = json.load(file)
        return info["frame_count"] / 1000, math.prod(info["size"]) / 1e6
    except FileNotFoundError:
        source = SOURCES[wildcards.video]
        return (source.size or downloaded_bytes(wildcards.video)) / 4e7, 8


def downloaded_bytes(video):
    record = LAYOUT.video(video).download
    return json.loads(record.read_bytes())["size"] if record.exists() else 0


def threads_for(most):
    """One for a short video, where more would idle through the start-up, rising to `most`."""
    most = min(most, SETTINGS.cluster.max_threads)
    return lambda wildcards: min(most, 1 + int(video_size(wildcards)[0] / 2))


def needs(mem_mb=1000, minutes=0.0, mem_mb_per_megapixel=0, mem_mb_per_kiloframe=2, model=False):
    """A rule's resources. `minutes` is per thousand frames, or per thousand videos for a rule over all of them.

    Memory and time double with each retry. A `model` rule gets a GPU if the device setting calls for one.
    """
    cluster = SETTINGS.cluster

    def gpu(wildcards):
        # In a dry run, `use_threads` is the one trace left of a remote executor.
        on_cluster = workflow.remote_exec or workflow.non_local_exec
        on_cluster |= workflow.dryrun and workflow.execution_settings.use_threads
        return int(SETTINGS.device == "cuda" or (SETTINGS.device == "auto" and on_cluster))

    def memory(wildcards, attempt):
        kiloframes, megapixels = video_size(wildcards)
        return int(mem_mb + mem_mb_per_megapixel * megapixels + mem_mb_per_kiloframe * kiloframes) * 2 ** (attempt - 1)

    def runtime(wildcards, attempt):
        return min(math.ceil(10 + minutes * video_size(wildcards)[0]) * 2 ** (attempt - 1), cluster.max_minutes)

    resources = {"mem_mb": memory, "runtime": runtime, "gpu": 0}
    resources |= {"slurm_account": cluster.account, "slurm_partition": cluster.partition}
    if model and SETTINGS.device != "cpu":
        resources |= {"gpu": gpu, "gpu_model": cluster.gpu_model}
        resources["slurm_partition"] = cluster.gpu_partition or cluster.partition
    return {name: value for name, value in resources.items() if value is not None}


def source_inputs(wildcards):
    """What must exist before a source can be opened. The user's own files are tracked by `source_file` instead."""
    if SOURCES[wildcards.video].url:
        return LAYOUT.video(wildcards.video).download
    return [] if SETTINGS.videos else LAYOUT.sample


def download_round(source):
    files = LAYOUT.video(source.id)
    is_retry = SETTINGS.download.retry_unavailable and workflow.is_main_process and not workflow.dryrun
    if is_retry and files.download.exists() and json.loads(files.download.read_bytes())["fault"]:
        files.download_round.write_text(STARTED)
    return files.download_round.read_text() if files.download_round.exists() else ""


STARTED = str(time.time())
# As a parameter, a file's name may hold braces, and a replaced file is noticed even if its date is older.
source_file = from_source(path=lambda source: source.path, stamp=lambda source: [source.size, source.modified_ns])
