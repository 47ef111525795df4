"""The whole tree of settings."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from motionscape.config.caption import CaptionSettings
from motionscape.config.curation import (
    ClipModelSettings,
    ClipSettings,
    IngestSettings,
    RelevanceSettings,
    SegmentSettings,
    ShotSettings,
)
from motionscape.config.experiments import ExperimentSettings
from motionscape.config.export import ExportSettings, SelectionSettings
from motionscape.config.flow import FlowSettings
from motionscape.config.machines import ClusterSettings, DownloadSettings
from motionscape.config.pose import PoseSettings
from motionscape.config.section import Section, UserPath


def _as_list(value: object) -> object:
    return () if value is None else [value] if isinstance(value, str | int | float) else value


OneOrMore = Annotated[tuple[str, ...], BeforeValidator(_as_list)]


class Config(Section):
    videos: OneOrMore = ()
    """A file, folder, URL, `.txt` list or `.csv`/`.tsv` sheet, or a list of them. With none, the run carries on
    with the output folder's last videos and settings, and if it has none, renders a sample."""
    add: OneOrMore = ()
    """Videos to add to those of the last run, as `motionscape add` does."""
    output: UserPath = Path("results")
    """The folder that everything is written to."""
    exclude: OneOrMore = ()
    """Videos to leave out: a `source`, file name, path, folder or URL, or a pattern with `*`."""
    prune: bool = False
    """True lets this one run drop published videos, exports or columns that it no longer lists."""
    edits: UserPath | None = None
    """A sheet that keeps, drops or recaptions videos and clips. Null is `edits.csv` in the output folder, if any."""
    hard_links: bool = False
    """True publishes clips and exports as links to the stored work, which halves their disk space. Never edit those."""
    custom: dict[str, Any] = Field(default_factory=dict)
    """Anything that your own rules need. MotionScape passes it on unread."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where models run. `auto` takes a GPU if there is one, and under Slurm means `cuda`."""
    precision: Literal["auto", "float32"] = "auto"
    """`auto` is float16 on a GPU, bfloat16 on a processor that has it, and otherwise float32."""
    download: DownloadSettings = DownloadSettings()
    ingest: IngestSettings = IngestSettings()
    clip_model: ClipModelSettings = ClipModelSettings()
    relevance: RelevanceSettings = RelevanceSettings()
    shots: ShotSettings = ShotSettings()
    segments: SegmentSettings = SegmentSettings()
    caption: CaptionSettings = CaptionSettings()
    pose: PoseSettings = PoseSettings()
    flow: FlowSettings = FlowSettings()
    clips: ClipSettings = ClipSettings()
    selection: SelectionSettings = SelectionSettings()
    export: ExportSettings = ExportSettings()
    experiments: ExperimentSettings = ExperimentSettings()
    cluster: ClusterSettings = ClusterSettings()
