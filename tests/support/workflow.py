"""Runs the real workflow as a user would, and tells which jobs ran."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow.parquet as pq

from motionscape.core.files import sha256
from motionscape.run.workflow import workflow_folder

# Every stage that needs no downloaded model and little time.
LIGHT = {"relevance": {"enabled": False}, "caption": {"enabled": False}, "pose": {"enabled": False}}
MOTIONSCAPE = [str(Path(sys.executable).with_name("motionscape"))]
JOB = re.compile(r"^(?:local)?rule (\w+):\n(?:    (?!wildcards).*\n)*(?:    wildcards: video=(\w+)-)?", re.MULTILINE)


@dataclass
class Workflow:
    output: Path
    videos: object
    config: dict = field(default_factory=lambda: dict(LIGHT))
    folder: Path = field(default_factory=workflow_folder)
    environment: dict = field(default_factory=dict)

    def command(self, *arguments, **config):
        values = {"videos": self.videos, "output": self.output, **self.config, **config}
        settings = [f"{key}={json.dumps(value, default=str, ensure_ascii=False)}" for key, value in values.items()]
        cores = [] if "--profile" in arguments else ["--cores", "2"]
        snakefile = ["--snakefile", str(self.folder / "Snakefile")]
        return [sys.executable, "-m", "snakemake", *arguments, *cores, *snakefile, "--config", *settings]

    def start(self, *arguments, to=subprocess.PIPE, **config):
        self.output.parent.mkdir(parents=True, exist_ok=True)
        return subprocess.Popen(
            self.command(*arguments, **config),
            cwd=self.folder if "--profile" in arguments else self.output.parent,
            env=os.environ | self.environment,
            stdout=to,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,
        )

    def run(self, *arguments, fails=False, **config):
        """Returns all that was printed."""
        process = self.start(*arguments, **config)
        printed = process.communicate()[0]
        assert bool(process.returncode) == fails, printed[-6000:]
        return printed

    def plan(self, *arguments, **config):
        return jobs(self.run(*arguments, "--dry-run", **config))

    @property
    def clips(self):
        return pq.read_table(self.output / "dataset" / "metadata.parquet").to_pylist()

    @property
    def rejected(self):
        return pq.read_table(self.output / "rejected.parquet").to_pylist()

    def published(self):
        """The checksum of every published file."""
        files = [self.output / "rejected.parquet", *(self.output / "dataset").rglob("*")]
        return {str(file.relative_to(self.output)): sha256(file) for file in files if file.is_file()}

    def stored(self):
        return {path.relative_to(self.output / "work" / "store") for path in self.output.glob("work/store/*/*/*/*")}


def jobs(printed):
    """Such as {"shots:a", "dataset"}, for a video called a.mp4. Rules that only gather others are left out."""
    names = {f"{rule.removesuffix('_video')}:{video}" if video else rule for rule, video in JOB.findall(printed)}
    return names - {"all"}


def chain(stages, *videos):
    return {f"{stage}:{video}" for stage in stages.split() for video in videos}


def motionscape(*arguments, fails=False):
    """Runs the command, and returns all that it printed."""
    result = subprocess.run([*MOTIONSCAPE, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert bool(result.returncode) == fails, result.stdout[-6000:]
    return result.stdout
