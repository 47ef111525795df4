from motionscape.records.caption_windows import save_windows
from motionscape.run.job import Job
from motionscape.stages.captions.stage import caption_video


def main(job: Job) -> None:
    save_windows(job.files.captions, caption_video(job))
