"""What format version 1 wrote must open for ever."""

import pytest

from motionscape.api import open_dataset
from motionscape.config.export import WindowSettings
from motionscape.outputs.release.released import Release
from motionscape.outputs.release.verify import verify
from motionscape.windows import windows_of


@pytest.mark.parametrize("name", ["format-1", "format-1-release"])
def test_it_verifies_and_its_clips_give_windows(name, test_data):
    assert not verify(test_data / "released" / name).problems
    clips = open_dataset(test_data / "released" / name, "frames > 100")
    assert len(clips) == 3
    for clip in clips:
        assert len(clip.cameras) == clip["frames"]
        (window,) = windows_of(clip, WindowSettings())
        assert window.columns["caption"] == clip["caption"] and window.columns["caption_source"] == "model"
        if clip["file_name"]:
            assert sum(1 for _ in clip.frames()) == clip["frames"]


def test_its_release_passes_the_checks_before_a_rebuild(test_data):
    assert Release(test_data / "released" / "format-1-release").clips == 3
