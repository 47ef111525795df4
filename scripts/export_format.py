from motionscape.api import open_dataset
from motionscape.core.progress import console
from motionscape.outputs.exports.stage import export
from motionscape.records.export_summary import SUMMARY_FILE
from motionscape.run.job import Job


def main(job: Job) -> None:
    summary = export(open_dataset(job.layout.root), job.wildcards["format"], job.config.export, job.layout, job.store)
    console.info(str(summary))
    job.published.append(job.layout.exports / job.wildcards["format"] / SUMMARY_FILE)
