"""The frame numbers that trainers' loaders find in a clip, read straight through and by seeking."""

import av
import cv2
import pytest
from support.numbered import numbers, read_number


def in_pyav(path, order):
    found = []
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        for index in order:
            pts = round(index / stream.average_rate / stream.time_base)
            container.seek(pts, stream=stream)
            frame = next(frame for frame in container.decode(stream) if frame.pts >= pts)
            found.append(read_number(frame.to_ndarray(format="rgb24")))
    return numbers(path), found


def in_opencv(path, order):
    capture, straight, found = cv2.VideoCapture(str(path)), [], []
    while (image := capture.read()[1]) is not None:
        straight.append(read_number(image))
    assert capture.get(cv2.CAP_PROP_FRAME_COUNT) == len(straight)
    for index in order:
        capture.set(cv2.CAP_PROP_POS_FRAMES, index)
        found.append(read_number(capture.read()[1]))
    return straight, found


def in_decord(path, order):
    decord = pytest.importorskip("decord", reason="decord has no build for this platform")
    reader = decord.VideoReader(str(path), num_threads=1)
    straight = [read_number(reader.next().asnumpy()) for _ in range(len(reader))]
    return straight, [read_number(reader[index].asnumpy()) for index in order]
