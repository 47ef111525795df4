from motionscape.caption_windows import save_windows
from motionscape.captions.stage import caption_video
from motionscape.job import Job


def main(job: Job) -> None:
    save_windows(job.files.captions, caption_video(job))
