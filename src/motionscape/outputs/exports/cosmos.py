"""Cosmos-Predict2.5 post-training: flat folders of videos and captions. Its loader ignores the cameras beside them."""

from collections.abc import Iterator

from motionscape.config.export import ExportSettings
from motionscape.core.owned_folder import OwnedFolder
from motionscape.outputs.exports.format import Format, Sample
from motionscape.windows import TOO_SHORT, Window


def write(folder: OwnedFolder, split: str, samples: Iterator[Sample], settings: ExportSettings) -> None:
    for sample in samples:
        name = sample.window.id
        folder.copy(f"{split}/videos/{name}.mp4", sample.video)
        folder.write(f"{split}/metas/{name}.txt", sample.window.caption)
        if sample.window.cameras:
            folder.write(f"{split}/cameras/{name}.npz", sample.camera_file())


def _long_enough(settings: ExportSettings) -> ExportSettings:
    return settings.model_copy(update={"frames": settings.frames and max(settings.frames, settings.cosmos_frames + 1)})


def _refusal(window: Window, settings: ExportSettings) -> str | None:
    return TOO_SHORT if len(window) <= settings.cosmos_frames else None


FORMAT = Format(write, adapt=_long_enough, refusal=_refusal)
