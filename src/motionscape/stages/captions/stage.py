"""The stage for one video, with either back end."""

from collections.abc import Sequence

from motionscape.records.caption_windows import CaptionWindow
from motionscape.run.job import Job
from motionscape.stages.captions.windows import Window, plan_windows


def caption_video(job: Job) -> list[CaptionWindow]:
    settings = job.config.caption
    windows = plan_windows(job.segments, job.proxy.timeline, settings.window_seconds, settings.fps)
    if not windows:
        return []
    return _locally(job, windows) if settings.backend == "local" else _remotely(job, windows)


def _locally(job: Job, windows: Sequence[Window]) -> list[CaptionWindow]:
    from motionscape.models.clip import Clip
    from motionscape.stages.captions.local import LocalCaptioner

    weights = job.weights("clip")
    clip = Clip(job.config.clip_model.architecture, weights.path, job.compute)
    captioner = LocalCaptioner(job.config.caption, job.weights("caption"), clip, weights.revision, job.store)
    return captioner.caption(job.proxy, windows)


def _remotely(job: Job, windows: Sequence[Window]) -> list[CaptionWindow]:
    from motionscape.stages.captions.remote import caption_remotely, settings_and_gate

    settings, gate = settings_and_gate(job.layout)
    captions, notes = caption_remotely(job.proxy, windows, settings, job.store, gate)
    job.notes |= notes
    return captions
