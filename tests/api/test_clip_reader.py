import random

import pytest
from support import numbered

from motionscape.api.clip_reader import ClipReader
from motionscape.config.curation import ClipSettings
from motionscape.core.errors import RunError
from motionscape.stages.clips.cutting import write_clip
from motionscape.stages.clips.seeking import NumberedSource
from motionscape.timeline import Span


def test_any_frames_come_right_from_a_clip_that_is_partly_copied(tmp_path, ingested):
    options = {"g": "48", "bf": "5", "x264-params": "b-adapt=0"}
    source = numbered.write(tmp_path / "a.mp4", numbered.pictures(160), fps="30000/1001", options=options)
    proxy, span = ingested(source), Span(7, 150)
    with NumberedSource(source, proxy.table.pts, 1) as opened:
        rate = proxy.timeline.steady_rate(span)
        assert write_clip(tmp_path / "clip.mp4", opened, span, rate, ClipSettings())
    reader, luck = ClipReader(tmp_path / "clip.mp4", float(rate)), random.Random(0)
    runs = [range(at, at + 11) for at in range(0, 143, 11)] + [range(0, 60, 3), range(58, 143, 7), [5, 5, 142, 4, 6]]
    for numbers in [*runs, *(luck.choice(runs) for _ in range(30)), *(luck.sample(range(143), 4) for _ in range(10))]:
        if luck.random() < 0.2:
            next(reader.frames([numbers[0], 142]))
        read = [numbered.read_number(frame.to_ndarray(format="rgb24")) - 7 for frame in reader.frames(numbers)]
        assert read == list(numbers)
    with pytest.raises(RunError, match="has no frame 143"):
        list(reader.frames([143]))
