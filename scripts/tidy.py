from motionscape.core.progress import console
from motionscape.run.job import Job
from motionscape.run.tidy import tidy


def main(job: Job) -> None:
    freed = tidy(job.layout, job.run.by_id)
    console.info(f"freed {freed / 1e6:,.0f} MB")
