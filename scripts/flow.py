from motionscape.flow.stage import chosen_estimator, measure_segments
from motionscape.job import Job


def main(job: Job) -> None:
    measure_segments(job.proxy, job.segments, chosen_estimator(job), job.store, job.processes).save(job.files.flow)
