"""Whatever commands came before, the dataset is that of a clean run, or the command refused and changed nothing."""

import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
import time

import pytest
from support import numbered
from support.workflow import MOTIONSCAPE, motionscape

from motionscape.core.files import sha256

OFF = {f"{stage}.enabled": "false" for stage in ("relevance", "caption", "pose", "flow")}
CHOICES = {
    "segments.min_seconds": ["2", "1"],
    "clips.crf": ["18", "30"],
    "shots.threshold": ["0.5", "0.9999999"],
    "flow.enabled": ["false", "true"],
    "ingest.proxy_pixels": ["307200", "60000"],
    "selection.seed": ["0", "1"],
    "export.formats": ["[]", "[webdataset]"],
}
COMMANDS = ["add", "remove", "change", "edit", "partial", "kill", "tidy", "copy"]


def published(output):
    files = [output / "rejected.parquet", *output.glob("dataset/**/*"), *output.glob("exports/**/*")]
    return {str(file.relative_to(output)): sha256(file) for file in files if file.is_file()}


def assignments(settings):
    return [f"--set={key}={value}" for key, value in settings.items()]


class Folder:
    """An output folder, and the inputs that its user believes it to have."""

    def __init__(self, root, rng):
        self.root, self.rng, self.output, self.clean = root, rng, root / "out", {}
        self.spare = [
            numbered.write(root / f"{name}.mp4", numbered.pictures(frames, cuts=[65], scene=2 * at))
            for at, (name, frames) in enumerate({"a": 135, "b": 100, "c": 110}.items())
        ]
        self.videos, self.edits = [self.spare.pop()], []
        self.settings = OFF | {key: values[0] for key, values in CHOICES.items()}
        self.run(*self.videos, *assignments(self.settings))

    def run(self, *arguments, command="run"):
        """A command that publishes."""
        motionscape(command, "-o", self.output, *arguments)
        assert published(self.output) == self.of_clean_run()

    def run_unchanged(self, *arguments, fails=False):
        before = published(self.output)
        printed = motionscape("run", "-o", self.output, *arguments, fails=fails)
        assert published(self.output) == before and ("would drop" in printed) == fails

    def of_clean_run(self):
        key = json.dumps([sorted(self.videos), self.settings, self.edits], default=str)
        if key not in self.clean:
            self.write_edits(output := self.root / f"clean-{len(self.clean)}")
            motionscape("run", *self.videos, "-o", output, *assignments(self.settings))
            self.clean[key] = published(output)
        return self.clean[key]

    def write_edits(self, output):
        output.mkdir(exist_ok=True)
        (output / "edits.csv").write_text("\n".join(["video,clip_id,start,end,action,caption", *self.edits]))

    def another_setting(self, keys=tuple(CHOICES)[:-1]):
        key = self.rng.choice(keys)
        return {key: next(value for value in CHOICES[key] if value != self.settings[key])}

    def add(self):
        if self.spare:
            self.videos.append(self.spare.pop())
            self.run(self.videos[-1], command="add")

    def remove(self):
        if len(self.videos) == 1:
            return self.run_unchanged(self.spare[0], *assignments(self.settings), fails=True)
        self.spare.insert(0, self.videos.pop(self.rng.randrange(len(self.videos))))
        self.run_unchanged(*self.videos, *assignments(self.settings), fails=True)
        self.run(*self.videos, *assignments(self.settings), "--set=prune=true")

    def change(self):
        self.settings |= (setting := self.another_setting(tuple(CHOICES)))
        if drops_export := setting == {"export.formats": "[]"}:
            self.run_unchanged(*assignments(setting), fails=True)
        self.run(*assignments(setting), *["--set=prune=true"] * drops_export)

    def edit(self):
        video = self.rng.choice(self.videos).name
        clips = [path.stem for path in sorted(self.output.glob("dataset/videos/*/*.mp4"))]
        rows = [f"{video},,1,3,keep,", f"{video},,0,0.1,drop,", f"{video},,,,,A glide."]
        rows += [f",{clip},,,{rest}" for clip in clips[:1] for rest in ("drop,", "keep,This one.")]
        self.edits = [*self.edits[self.rng.random() < 0.3 :], self.rng.choice(rows)]
        self.write_edits(self.output)
        self.run()

    def partial(self):
        self.settings |= (setting := self.another_setting())
        self.run_unchanged(*assignments(setting), "--", self.rng.choice(["ingest", "segments", "spans", "clips"]))

    def kill(self):
        """The next command may well want the old value back."""
        setting = self.another_setting()
        command = [*MOTIONSCAPE, "run", "-o", self.output, *assignments(setting)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
            marks = (line for line in process.stderr if "steps (" in line or "Job stats" in line)
            for _ in range(self.rng.randint(1, 5)):
                next(marks, None)
            time.sleep(self.rng.uniform(0, 0.8))
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        assert (self.output / "dataset" / "metadata.parquet").exists()
        self.settings |= setting if self.rng.random() < 0.5 else {}
        self.run(*assignments({key: self.settings[key] for key in setting}))

    def tidy(self):
        self.run_unchanged("--", "tidy")

    def copy(self):
        """As `cp -r results/*` does it: without hidden files, links or dates."""
        (new := self.output.with_name(self.output.name + "+")).mkdir()
        parts = sorted(self.output.glob("[!.]*"))
        subprocess.run(["cp", "-r", *self.rng.sample(parts, len(parts)), new], check=True)
        shutil.rmtree(self.output)
        self.output = new


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))])
def test_any_sequence_of_commands(seed, tmp_path):
    rng = random.Random(seed)
    folder = Folder(tmp_path, rng)
    for command in rng.sample(COMMANDS * 2, 16) if seed else rng.sample(COMMANDS, len(COMMANDS)):
        print(command, folder.settings, folder.edits)
        getattr(folder, command)()
    folder.run()
    assert not list(folder.output.glob("*.edited")) and not list(folder.output.glob("exports/*.edited"))
