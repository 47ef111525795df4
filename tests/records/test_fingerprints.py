import numpy as np
import pytest
from support import numbered

from motionscape.core.store import Store
from motionscape.records.fingerprints import BLOCK, HEIGHT, MARGIN, WIDTH, Fingerprints, fingerprint_columns, thumbnail
from motionscape.timeline import Span


@pytest.mark.parametrize("span", [Span(0, 1), Span(0, 16), Span(7, 40)])
def test_they_hold_the_brightness_of_a_few_spots_in_each_frame(ingested, tmp_path, span):
    proxy = ingested(numbered.write(tmp_path / "a.mp4", numbered.pictures(40)))
    text = fingerprint_columns(proxy, span, Store(tmp_path / "store"))["fingerprints"]
    found = Fingerprints.from_text(text, len(span))
    for row, frame in enumerate(proxy.decode(span.frames)):
        probes, values = found.probes[row // BLOCK], found.traces[row // BLOCK, row % BLOCK + MARGIN]
        assert np.abs(thumbnail(frame).ravel()[probes] - values.astype(int)).max() <= 4
    assert found.probes.shape[1] < 0.005 * WIDTH * HEIGHT
    assert len(text) < 50 * BLOCK * len(found.probes)
    with pytest.raises(ValueError, match="another number of frames"):
        Fingerprints.from_text(text, len(span) + BLOCK)
