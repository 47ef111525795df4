from motionscape.api import open_dataset
from motionscape.exports.stage import export
from motionscape.job import Job
from motionscape.progress import console


def main(job: Job) -> None:
    summary = export(open_dataset(job.layout.root), job.wildcards["format"], job.config.export, job.layout, job.store)
    console.info(str(summary))
