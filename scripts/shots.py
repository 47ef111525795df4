from motionscape.job import Job
from motionscape.shots.stage import score_shots


def main(job: Job) -> None:
    score_shots(job.proxy, job.compute, job.store).save(job.files.shots)
