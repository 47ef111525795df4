# The run's settings and videos, and what every rule is built from.

import json
import os
import sys
from pathlib import Path

# A checkout runs without being installed.
sys.path.insert(0, str(Path(str(workflow.current_basedir)).parent / "src"))

from motionscape.config.loading import pick
from motionscape.config.repeated_keys import refuse_repeated_keys
from motionscape.core.errors import stopping_on_run_error
from motionscape.core.files import sha256
from motionscape.core.hashing import digest
from motionscape.core.layout import ANY_VIDEO, Layout
from motionscape.core.versions import VERSIONS
from motionscape.run.planning import plan_run
from motionscape.run.recipe import Recipe
from motionscape.run.workflow import PACKAGE, workflow_folder

with stopping_on_run_error():
    if workflow.is_main_process:
        for path in workflow_folder() / "config.yaml", *workflow.configfiles:
            refuse_repeated_keys(Path(path).read_text(encoding="utf-8"), str(path))
        for argument in sys.argv:
            refuse_repeated_keys(argument.removeprefix("--config="), "--config")
    PLAN = plan_run(config, workflow.main_snakefile, is_job=not workflow.is_main_process)
SETTINGS, SOURCES = PLAN.settings, PLAN.run.by_id
LAYOUT = Layout()
VIDEO = LAYOUT.video(ANY_VIDEO)


wildcard_constraints:
    video=r"\w+-[0-9a-f]{10}",


# Jobs are shell commands because Snakemake tracks `script:` files by date: a reinstall would rerun everything.
# The paths are in variables for a like reason: Snakemake reruns a job whose command has changed.
os.environ.update(MOTIONSCAPE_PYTHON=sys.executable, MOTIONSCAPE_LAUNCH=str(PACKAGE / "run" / "launch.py"))
os.environ.update(MOTIONSCAPE_OUTER_ENV=os.getenv("CONDA_PREFIX", ""))
RUN = (
    # A job uses Snakemake's own Python, unless its rule's conda environment was activated.
    '[ "${{CONDA_PREFIX:-}}" = "$MOTIONSCAPE_OUTER_ENV" ] || MOTIONSCAPE_PYTHON="$CONDA_PREFIX/bin/python"; '
    'exec "$MOTIONSCAPE_PYTHON" -P "$MOTIONSCAPE_LAUNCH" {params[0]:q} {log:q}'
)

# By default glibc hands large buffers back after each use, and faulting them in again costs a quarter of a model's time.
os.environ.update(MALLOC_MMAP_MAX_="0", MALLOC_TRIM_THRESHOLD_="2000000000")
# Threads that spin while they wait waste many times a job's work on a busy machine.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def job(script, *settings, redo=None, **values):
    """A rule's first parameter: its script, the settings that it may read, and values for `job.params`.

    The job runs again when any of these changes. Our own scripts count by their version, and a user's by its text.
    """
    if not script.endswith(".py"):
        path, version = workflow_folder() / "scripts" / f"{script}.py", VERSIONS[script]
    elif (path := Path(str(workflow.current_basedir), script)).stem in VERSIONS or not path.is_file():
        sys.exit(f"{path} must exist, and must not have the name of one of MotionScape's own scripts.")
    else:
        version = sha256(path)
    return Recipe(path, version, pick(SETTINGS, settings), PLAN.run.id, values, redo)


def of_source(get):
    """For a value of `job` that depends on the job's video. `get` is given its Source."""
    return lambda wildcards: get(SOURCES[wildcards.video])


def every_video(pattern, enabled=True):
    """An input. It is a function so that cluster jobs, which each parse the workflow, list nothing."""

    def paths(wildcards):
        begin_planning()
        return [str(pattern).replace(ANY_VIDEO, video) for video in SOURCES] if enabled else []

    return paths


def video_log(stage):
    return LAYOUT.logs / ANY_VIDEO / f"{stage}.log"


def source_inputs(wildcards):
    """What must exist before a source can be opened. The user's own files are tracked by `SOURCE_FILE` instead."""
    if SOURCES[wildcards.video].url:
        return LAYOUT.video(wildcards.video).download
    return [] if SETTINGS.videos else LAYOUT.sample


# As a value, a file's name may hold braces, and a replaced file is noticed even if its date is older.
SOURCE_FILE = {
    "path": of_source(lambda source: source.path),
    "stamp": of_source(lambda source: [source.size, source.modified_ns]),
}


def is_to_be_retried(wildcards):
    record = LAYOUT.video(wildcards.video).download
    return SETTINGS.download.retry_unavailable and record.exists() and json.loads(record.read_bytes())["fault"]


def keeps_and_drops(source):
    """A hash of them. An edit may name a clip, and so its video's content, which is known by the time this job runs."""
    info = LAYOUT.video(source.id).info
    content_hash = json.loads(info.read_bytes())["content_hash"] if PLAN.run.edits and info.exists() else ""
    edits = [
        (edit.action, edit.time_range) for edit in PLAN.run.edit_index.of(source.name, content_hash) if edit.action
    ]
    return digest(edits) if edits else None
