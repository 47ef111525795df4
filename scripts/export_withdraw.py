from motionscape.exports.withdraw import withdraw_others
from motionscape.job import Job


def main(job: Job) -> None:
    withdraw_others(job.layout, job.config.export.formats, job.params["parts"])
