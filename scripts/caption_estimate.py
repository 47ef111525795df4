from motionscape.captions.estimate import estimate, explain, planned_windows
from motionscape.job import Job
from motionscape.progress import console
from motionscape.run.record import Run


def main(job: Job) -> None:
    settings = job.config.caption
    videos = (planned_windows(job.layout.video(source.id), settings) for source in Run.load(job.layout).sources)
    console.info(explain(estimate(videos, settings, job.store), settings))
