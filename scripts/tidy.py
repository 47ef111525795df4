from motionscape.core.progress import console
from motionscape.run.job import Job
from motionscape.run.record import Run
from motionscape.run.tidy import tidy


def main(job: Job) -> None:
    freed = tidy(job.layout, (source.id for source in Run.load(job.layout).sources))
    console.info(f"freed {freed / 1e6:,.0f} MB")
