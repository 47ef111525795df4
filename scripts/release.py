from motionscape.outputs.release.export import write_release
from motionscape.outputs.release.package import CARD, CHECKSUMS, METADATA
from motionscape.run.job import Job


def main(job: Job) -> None:
    write_release(job.layout, job.config.export.filter, job.config.export.release)
    job.published += [job.layout.exports / "release" / name for name in (METADATA, CHECKSUMS, CARD)]
