"""Settings under `experiments`."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from motionscape.config.section import ModelName, Section, UserPath

Condition = Literal["none", "caption", "pose"]
Generator = Literal["hold", "extrapolate", "cosmos", "folder"]
Label = Annotated[str, Field(pattern=r"^\w[\w .+()-]*$")]  # heads a row of a table, in any format
Side = Annotated[int, Field(ge=64, multiple_of=16)]
OrJustOne = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class OtherDataset(Section):
    path: UserPath
    """A folder of videos, or of folders of numbered images, at any depth."""
    fps: PositiveFloat | None = None
    """The frame rate of the numbered images. Videos state their own."""
    match: str = "*"
    """Only files whose path in the folder fits this pattern, such as `*/image_left/*`."""


class FlowStatisticsSettings(Section):
    sample: PositiveInt | None = None
    """How many clips of each dataset to draw; the paper draws 50. Null takes all."""
    datasets: dict[Label, OtherDataset] = Field(default_factory=dict)
    """Other datasets to measure, by name: `{UAVid: {path: FOLDER, fps: 20}}`."""


class OutputFolder(Section):
    path: UserPath
    """Holds `CONDITION/CASE.mp4`, or numbered images in `CONDITION/CASE/`."""
    context_frames: NonNegativeInt
    """How many observed frames each output repeats before its first new one."""


class CosmosSettings(Section):
    model: ModelName = "nvidia/Cosmos-Predict2.5-2B"
    """On Hugging Face, where its licence must be accepted, or a local folder."""
    revision: str = "diffusers/base/post-trained"
    """Its branch or commit."""
    steps: PositiveInt = 36
    """Denoising steps."""
    guidance: float = Field(7.0, ge=1)
    """The scale of classifier-free guidance."""
    negative_prompt: str | None = None
    """Null keeps the pipeline's own, which discourages motion blur and shake."""
    min_frames: PositiveInt = 93
    """It generates at least this many, the length that it was trained on. Those after the target are dropped."""
    jobs: PositiveInt = 4
    """The cases are shared among this many GPU jobs."""


class ContinuationSettings(Section):
    split: Literal["test", "all"] = "test"
    """Which clips to draw cases from."""
    sample: PositiveInt | None = 50
    """The most cases, one from each clip. Null takes every clip that is long enough."""
    observed_frames: int = Field(200, ge=5)
    """Frames from the clip's start that a model may see."""
    future_frames: int = Field(75, ge=2)
    """Frames that it must predict."""
    overlap_frames: NonNegativeInt = 2
    """The last observed frames, which the paper's target counts along with the future ones."""
    size: tuple[Side, Side] = (1280, 704)
    """Width and height of the cases, cut from the middle of the picture."""
    score_width: Side = 640
    """Wider frames are shrunk to this before they are scored."""
    generators: Annotated[tuple[Generator, ...], OrJustOne] = ("hold", "extrapolate")
    """What continues the videos: two baselines, `cosmos` on a GPU, and `folder` for the outputs under `folders`."""
    conditions: Annotated[tuple[Condition, ...], OrJustOne, Field(min_length=1)] = ("none", "caption", "pose")
    """What a model is told besides the frames. The baselines are told nothing."""
    neutral_prompt: str = Field("A video.", pattern=r"\S")
    """The prompt under `none`. Cosmos refuses an empty one."""
    folders: dict[Label, OutputFolder] = Field(default_factory=dict)
    """Other models' outputs, by name: `{MyModel: {path: FOLDER, context_frames: 0}}`."""
    cosmos: CosmosSettings = CosmosSettings()
    lpips: bool = True
    """Fetches AlexNet (233 MB) through torchvision. False leaves LPIPS missing."""
    fvd_weights: UserPath | None = None
    """StyleGAN-V's `i3d_torchscript.pt`. It holds code, so it is never fetched for you. Null leaves FVD missing."""
    videos_shown: NonNegativeInt = 6
    """Cases that get a side-by-side video."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.overlap_frames > self.observed_frames:
            raise ValueError("overlap_frames can't be more than observed_frames")
        if bool(self.folders) != ("folder" in self.generators):
            raise ValueError("`folders` and the generator `folder` go together: give both or neither")
        if taken := {"truth", "hold", "extrapolate", "cosmos"} & set(self.folders):
            raise ValueError(f"the name {min(taken)} is taken; give the folder another")
        return self


class ExperimentSettings(Section):
    seed: NonNegativeInt = 0
    """Decides which clips are drawn, and a generator's noise."""
    flow_statistics: FlowStatisticsSettings = FlowStatisticsSettings()
    continuation: ContinuationSettings = ContinuationSettings()
