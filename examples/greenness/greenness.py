import numpy as np
import pyarrow as pa

from motionscape.records.columns import Column
from motionscape.records.custom_columns import save_columns
from motionscape.run.job import Job

COLUMNS = [Column("green_share", pa.float64(), "The share of pixels that are more green than red or blue.")]


def main(job: Job) -> None:
    rows = {}
    for clip in job.clips:
        images = job.proxy.rgb(job.proxy.timeline.sample(clip, fps=1), job.proxy.picture_area(clip))
        rows[clip] = {"green_share": np.mean([(image.argmax(axis=2) == 1).mean() for image in images])}
    save_columns(job.outputs[0], COLUMNS, rows)
