from motionscape.outputs.exports.withdraw import forget_parts_from, withdraw
from motionscape.run.job import Job


def main(job: Job) -> None:
    withdraw(job.layout, job.params["unlisted"])
    forget_parts_from(job.layout, job.params["parts"])
