from motionscape.outputs.report.stage import write_report
from motionscape.run.job import Job


def main(job: Job) -> None:
    write_report(job.layout, job.run.sources, job.config)
    job.published.append(job.layout.report / "index.html")
