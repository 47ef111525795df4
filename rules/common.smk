# The run's settings and videos, and what every rule is built from.

import functools
import json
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
from motionscape.core.errors import RunError
from motionscape.core.hashing import PACKAGE, code_hash, digest
from motionscape.core.layout import Layout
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


def check_caption_service():
    """Called on start. As a rule, it would either let the long jobs run beside it or make them all rerun."""
    will_ask = SETTINGS.caption.backend == "openai" and any(
        each.name == "captions_video" for each in workflow.dag.needrun_jobs()
    )
    if will_ask and SETTINGS.caption.check_first and SETTINGS.caption.max_requests != 0:
        from motionscape.stages.captions.remote import check_service, settings_and_gate

        try:
            check_service(*settings_and_gate(LAYOUT))
        except RunError as error:
            stop(error)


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
# Threads that spin while they wait waste many times a job's work on a busy machine.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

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


def source_inputs(wildcards):
    """What must exist before a source can be opened. The user's own files are tracked by `source_file` instead."""
    if SOURCES[wildcards.video].url:
        return LAYOUT.video(wildcards.video).download
    return [] if SETTINGS.videos else LAYOUT.sample


NEW_ROUND = str(time.time())


@functools.cache
def download_round(video):
    """A parameter that changes whenever an unavailable video is to be asked for again, and only then."""
    files = LAYOUT.video(video)
    is_retry = SETTINGS.download.retry_unavailable and files.download.exists()
    if is_retry and json.loads(files.download.read_bytes())["fault"]:
        return NEW_ROUND
    return files.download_round.read_text() if files.download_round.exists() else ""


def record_download_rounds():
    """Called on start, once the output folder is ours."""
    for each in workflow.dag.needrun_jobs():
        if each.name == "download_video" and download_round(each.wildcards.video) == NEW_ROUND:
            LAYOUT.video(each.wildcards.video).download_round.write_text(NEW_ROUND)


# As a parameter, a file's name may hold braces, and a replaced file is noticed even if its date is older.
source_file = from_source(path=lambda source: source.path, stamp=lambda source: [source.size, source.modified_ns])
