from motionscape.job import Job
from motionscape.report.stage import write_report
from motionscape.run.record import Run


def main(job: Job) -> None:
    write_report(job.layout, Run.load(job.layout).sources, job.config)
