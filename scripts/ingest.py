from motionscape.records.source_file import find_source
from motionscape.run.job import Job
from motionscape.stages.ingest.stage import ingest, write_unreadable


def main(job: Job) -> None:
    source = find_source(job.files, job.params["path"], job.params["stamp"])
    if source.path is None:
        write_unreadable(job.files, str(source.fault), stage="download")
    else:
        pixels, decoder = job.config.ingest.proxy_pixels, job.config.ingest.decoder
        ingest(source.path, job.files, job.store, pixels, job.threads, source.details, decoder)
        job.notes["device"] = job.proxy.info.decoder
