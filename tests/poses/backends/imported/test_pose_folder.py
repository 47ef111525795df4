import pytest

from motionscape.core.errors import RunError
from motionscape.poses.backends.imported.pose_folder import PoseFolder
from motionscape.sources.source import Source


@pytest.mark.parametrize(
    ("videos", "files", "wanted"),
    [
        (["a.b.mp4", "c.mp4", "d.mp4"], ["a.b.tum", "a.b.txt", "pose/c.npz"], ["a.b.tum", "pose/c.npz", None]),
        (["day/{a}.mp4", "day/b.mp4"], ["{a}.txt", "b.tum", "day/pose/b.npz"], ["{a}.txt", "day/pose/b.npz"]),
        (["x/a.mp4", "y/a.mp4"], ["a.tum", "y/a.tum"], [None, "y/a.tum"]),
        (["a.mp4", "x/a.mp4"], ["a.tum", "x/a.tum"], ["a.tum", "x/a.tum"]),
        (["a.mp4", "a.mov"], ["a.tum", "a.mov.tum"], [None, "a.mov.tum"]),
        (
            ["https://example.com/watch?v=Ab_1", "https://example.com/my%20b.mp4"],
            ["Ab_1.tum", "my b.tum"],
            ["Ab_1.tum", "my b.tum"],
        ),
    ],
)
def test_each_video_finds_its_own_file_and_no_other(tmp_path, videos, files, wanted):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    sources = [Source(name, url=name if "://" in name else None) for name in videos]
    folder = PoseFolder(tmp_path, sources)
    assert [folder.describe(source)["path"] for source in sources] == [name and str(tmp_path / name) for name in wanted]


def test_a_missing_folder_stops_the_run(tmp_path):
    with pytest.raises(RunError, match=r"pose\.folder: there is no folder"):
        PoseFolder(tmp_path / "nowhere", [])
