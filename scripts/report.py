from motionscape.outputs.report.stage import write_report
from motionscape.run.job import Job
from motionscape.run.record import Run


def main(job: Job) -> None:
    write_report(job.layout, Run.load(job.layout).sources, job.config)
