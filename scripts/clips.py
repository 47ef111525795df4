from motionscape.clips.stage import cut_clips
from motionscape.job import Job
from motionscape.ledger import Ledger
from motionscape.source_file import find_source


def main(job: Job) -> None:
    spans = Ledger.load(job.files.ledger).clip_spans
    path = find_source(job.files, job.params["path"], job.params["stamp"]).path if spans else None
    cut_clips(path, job.proxy, spans, job.config.clips, job.store, job.threads, job.files.clips)
