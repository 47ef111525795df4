"""What a script knows about the job that it runs: its settings, its video and where to write."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from motionscape.config.root import Config
from motionscape.core.layout import Layout, VideoFiles
from motionscape.core.store import Store
from motionscape.run.record import Run

if TYPE_CHECKING:
    from motionscape.models.compute import Compute
    from motionscape.models.weights import Weights
    from motionscape.records.proxy import Proxy
    from motionscape.records.segments import Segment
    from motionscape.timeline import Span


@dataclass
class Job:
    """A script is a module with `main(job: Job)`. Its working directory is the output folder."""

    config: Config  # holds only the settings that the rule lists, so that none can change without a rerun
    store: Store
    layout: Layout = field(default_factory=Layout)
    wildcards: dict[str, str] = field(default_factory=dict)
    threads: int = 1
    processes: int = 1  # a rule with `in_processes` spends its threads on these instead
    settings: dict[str, Any] = field(default_factory=dict)  # `config` as plain values
    params: dict[str, Any] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)  # saved when the job ends well; the dataset records them
    inputs: list[str] = field(default_factory=list)  # with "{video}" for each video's id
    outputs: list[Path] = field(default_factory=list)
    published: list[Path] = field(default_factory=list)  # what it wrote for users; it runs again if these change

    @property
    def video(self) -> str | None:
        return self.wildcards.get("video")

    @property
    def files(self) -> VideoFiles:
        return self.layout.video(self.wildcards["video"])

    @cached_property
    def run(self) -> Run:
        return Run.load(self.layout)

    @cached_property
    def proxy(self) -> "Proxy":
        from motionscape.records.proxy import Proxy

        return Proxy(self.files)

    @property
    def segments(self) -> list["Segment"]:
        from motionscape.records.segments import Segmentation

        return Segmentation.load(self.files.segments).segments

    @property
    def clips(self) -> list["Span"]:
        """The frames of each of the video's clips. The rule must take the video's `spans` as an input."""
        from motionscape.records.ledger import Ledger

        return Ledger.load(self.files.ledger).clip_spans

    @cached_property
    def compute(self) -> "Compute":
        """Imports torch. The rule must list `device` and `precision`."""
        from motionscape.models.compute import choose_compute

        compute = choose_compute(self.config.device, self.config.precision)
        self.notes |= compute.description
        return compute

    def weights(self, role: str) -> "Weights":
        from motionscape.models.weights import Weights

        weights = Weights.load(self.layout.weights(role))
        self.notes.setdefault("models", {})[weights.name] = weights.revision
        return weights
