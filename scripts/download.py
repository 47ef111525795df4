from motionscape.config.machines import DownloadSettings
from motionscape.core.files import write_json
from motionscape.records.source_file import SourceFile
from motionscape.run.job import Job
from motionscape.stages.download import download


def main(job: Job) -> None:
    # From the run's record, not the rule's parameters, which Snakemake logs and stores.
    run = job.run
    url = str(run.by_id[job.wildcards["video"]].url)
    write_json(job.files.download, SourceFile, download(url, DownloadSettings(**run.config["download"])))
