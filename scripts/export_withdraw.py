from motionscape.exports.withdraw import forget_parts_from, withdraw
from motionscape.job import Job


def main(job: Job) -> None:
    withdraw(job.layout, job.params["unlisted"])
    forget_parts_from(job.layout, job.params["parts"])
