import shutil

import pytest
from support.releases import rewrite, rows_by_name

from motionscape.cameras import Trajectory
from motionscape.core.errors import RunError
from motionscape.core.files import sha256
from motionscape.outputs.release.verify import verify


@pytest.fixture
def dataset(published, tmp_path):
    return shutil.copytree(published.layout.dataset, tmp_path / "dataset")


def test_a_run_its_dataset_and_its_release_are_sound(published):
    for path in (published.layout.root, published.layout.dataset, published.release):
        result = verify(path)
        assert (result.clips, result.problems) == (2, [])


@pytest.mark.parametrize("column", ["file_name", "cameras"])
@pytest.mark.parametrize("damage", ["flipped", "halved", "emptied", "removed"])
def test_damage_to_a_file_is_found(dataset, column, damage):
    name = rows_by_name(dataset)["web"][column]
    data = bytearray((dataset / name).read_bytes())
    data[len(data) // 2] ^= 1
    (dataset / name).unlink()
    if damage != "removed":
        (dataset / name).write_bytes(data[: {"flipped": None, "halved": len(data) // 2, "emptied": 0}[damage]])
    problems = verify(dataset).problems
    assert problems[0] == f"{name} {'is missing' if damage == 'removed' else 'does not match its checksum'}"
    assert all(problem.startswith(name) for problem in problems)


def test_frames_are_counted_against_pose_rows(dataset):
    rows = rows_by_name(dataset)
    path = dataset / rows["web"]["cameras"]
    Trajectory.load(path).take(slice(61)).save(path)
    rewrite(dataset, cameras_sha256=sha256(path))
    assert "(61, 4, 4), for a clip of 62 frames" in str(verify(dataset))
    rewrite(dataset, frames=61)
    assert verify(dataset).problems == [f"{rows['web']['file_name']} has 62 frames, and its row says 61"]


def test_a_path_that_leads_outside_is_not_followed(dataset):
    rewrite(dataset, cameras="../elsewhere.npz")
    assert verify(dataset).problems == ["../elsewhere.npz leads outside the folder"]


def test_a_release_is_checked_against_its_list(published, tmp_path):
    release = shutil.copytree(published.release, tmp_path / "release")
    (release / "croissant.json").write_text("{}")
    assert verify(release).problems == ["croissant.json does not match its checksum"]
    (release / "SHA256SUMS").unlink()
    assert "SHA256SUMS is missing" in str(verify(release))


def test_what_cannot_be_read_is_a_clear_error(dataset):
    rewrite(dataset, version="2000")
    with pytest.raises(RunError, match=r"format version 2000.*Install a newer"):
        verify(dataset)
    (dataset / "metadata.parquet").write_text("PAR1")
    with pytest.raises(RunError, match="is damaged"):
        verify(dataset)
    with pytest.raises(RunError, match=r"There is no metadata\.parquet"):
        verify(dataset / "videos")
