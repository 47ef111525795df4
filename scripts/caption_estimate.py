from motionscape.core.progress import console
from motionscape.run.job import Job
from motionscape.stages.captions.estimate import estimate, explain, planned_windows


def main(job: Job) -> None:
    settings = job.config.caption
    videos = (planned_windows(job.layout.video(source.id), settings) for source in job.run.sources)
    console.info(explain(estimate(videos, settings, job.store), settings))
