from motionscape.records.source_file import find_source
from motionscape.run.job import Job
from motionscape.stages.clips.stage import cut_clips


def main(job: Job) -> None:
    spans = job.clips
    path = find_source(job.files, job.params["path"], job.params["stamp"]).path if spans else None
    cut_clips(path, job.proxy, spans, job.config.clips, job.store, job.threads, job.files.clips)
