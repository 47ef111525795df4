import errno
import shutil
import subprocess
import sys
from fractions import Fraction

import cv2
import numpy as np
import pyarrow.parquet as pq
import pytest
from support import numbered
from support.failing_disk import fail_reads
from support.releases import rewrite, rows_by_name

from motionscape.cameras import PixelMap, Trajectory, invert, transform
from motionscape.config.machines import DownloadSettings
from motionscape.core.errors import RunError
from motionscape.core.store import Store
from motionscape.outputs.release import checking, finding, recutting
from motionscape.outputs.release.rebuild import BAD_FILE, rebuild
from motionscape.outputs.release.verify import verify


@pytest.fixture
def from_site(published, tmp_path):
    """Rebuilds the release while the site serves this file, or this status."""

    def run(page):
        published.pages["/web.mp4"] = page if isinstance(page, int) else page.read_bytes()
        downloads = DownloadSettings(folder=tmp_path / "downloads", pause_seconds=0)
        return rebuild(published.release, tmp_path / "out", downloads=downloads)

    return run


def from_folder(published, tmp_path, folder=None, release=None, **options):
    folders = [folder or published.root / "sources"]
    return rebuild(release or published.release, tmp_path / "out", folders, downloads=None, **options)


def reasons(result):
    return {
        row["source"].rpartition("/")[2]: row["reason"] for row in pq.read_table(result.layout.rejected).to_pylist()
    }


def media(dataset):
    return {path.relative_to(dataset): path.read_bytes() for path in dataset.glob("*/*/*")}


def test_the_same_sources_give_the_same_files_whatever_they_are_called(published, tmp_path):
    (tmp_path / "mine").mkdir()
    for name, path in zip(("own.mp4", "b.mp4"), published.paths.values(), strict=True):
        shutil.copy(path, tmp_path / "mine" / name)
    result = from_folder(published, tmp_path, tmp_path / "mine", jobs=2)
    assert result.matched_by == {"checksum": 2}
    assert media(result.layout.dataset) == media(published.layout.dataset) != {}
    for name, row in rows_by_name(result.layout.dataset).items():
        released = rows_by_name(published.release)[name]
        changed = {key for key in released if released[key] != row.get(key)}
        assert changed == {"file_name", "fingerprints"}
    assert not verify(tmp_path / "out").problems


INTRO = [-1] * 90
COPIES = {
    "re-encoded": {"codec": "libvpx-vp9", "options": {"crf": "40", "b": "0", "cpu-used": "8"}, "format": "webm"},
    "scaled down": {"size": (160, 110)},
    "halved": {"numbers": range(0, 75, 2), "fps": 15},
    "halved from the second frame": {"numbers": range(1, 75, 2), "fps": 15},
    "halved unevenly": {"numbers": [n + (n % 3 == 0) for n in range(0, 75, 2)], "fps": 15},
    "halved by ffmpeg -r": {"numbers": [0, 1, 2, *range(3, 75, 2)], "fps": 15},
    "intro": {"numbers": [*INTRO, *range(75)]},
    "all at once": {"numbers": [*INTRO, -1, *range(75), -1, -1][::2], "fps": 15, "size": (192, 132)},
    "30 to 25": {"numbers": [round(n * 1.2) for n in range(62)], "fps": 25},
    "doubled": {"numbers": np.repeat(range(75), 2), "fps": 60},
    "a frame dropped": {"numbers": [*range(40), *range(41, 75)]},
    "a frame repeated": {"numbers": [*range(41), *range(40, 75)], "fps": Fraction(30000, 1001)},
}


def write_copy(path, images, numbers=range(75), size=(256, 176), **encoding):
    intro = numbered.pictures(len(numbers), size, scene=3)
    frames = (next(intro) if n < 0 else cv2.resize(images[n], size, interpolation=cv2.INTER_AREA) for n in numbers)
    return numbered.write(path, frames, **{"options": {"crf": "27"}} | encoding)


@pytest.mark.parametrize("change", COPIES)
def test_each_pose_lands_on_its_frame_in_a_changed_copy(published, from_site, tmp_path, change):
    footage, held = published.footage["web"], COPIES[change].get("numbers", range(75))
    result = from_site(write_copy(tmp_path / "copy.mp4", published.images["web"], **COPIES[change]))
    dataset = result.layout.dataset
    row = rows_by_name(dataset)["web"]
    numbers = numbered.numbers(dataset / row["file_name"])
    assert numbers == row["released_frames"] == sorted(set(numbers))
    lost = {n for n in held if n >= footage.skip}.symmetric_difference(numbers)
    # A break in the cadence may push a frame off one end.
    assert lost <= ({13, 74} if change in ("a frame repeated", "halved unevenly") else set())
    assert held[row["start_frame"]] == numbers[0]
    size = COPIES[change].get("size", (256, 176))
    resize = PixelMap(offset=(0, footage.bars)).then(PixelMap.resize((256, 176), size))
    truth = footage.flight.trajectory.take(np.array(numbers)).mapped(resize).normalised()
    cameras = Trajectory.load(dataset / row["cameras"])
    for name in ("cam_to_world", "intrinsics", "time_s", "scene_depth"):
        np.testing.assert_allclose(getattr(cameras, name), getattr(truth, name), atol=1e-6)
    points = np.load(dataset / row["cameras"])["points"]
    pixels = cameras.lens(-1).project(transform(invert(cameras.cam_to_world[-1]), points))
    true_pixels = resize.pixels(footage.flight.project(footage.points, numbers[-1]))
    assert np.nanmedian(np.abs(pixels - true_pixels)) < 0.01
    times = row["frame_times_s"] or np.arange(row["frames"]) / row["fps"]
    np.testing.assert_allclose(times, cameras.time_s, atol=2e-3)
    assert row["flow_pairs"][-1]["to_frame"] == row["frames"] - 1
    assert not verify(dataset).problems
    assert reasons(result) == {"own.mp4": finding.NO_URL}


@pytest.mark.parametrize(
    ("alter", "reason"),
    [
        (
            lambda images: [numbered.burn(image[::-1, ::-1], n) for n, image in enumerate(images)],
            checking.OTHER_PICTURES,
        ),
        (lambda images: images[:1], checking.OTHER_PICTURES),
        (lambda images: images[:60], checking.INCOMPLETE),
        (lambda images: [*images[:40], images[40] * 0, *images[41:]], checking.INCOMPLETE),
    ],
    ids=["another video", "one frame", "cut short", "a frame blacked out"],
)
def test_a_video_that_differs_is_listed_and_not_published(published, from_site, tmp_path, alter, reason):
    result = from_site(numbered.write(tmp_path / "copy.mp4", alter(published.images["web"])))
    assert reasons(result)["web.mp4"] == reason
    assert f"web.mp4: {reason}" in str(result)
    assert not rows_by_name(result.layout.dataset) and not media(result.layout.dataset)


@pytest.mark.parametrize(("status", "reason"), [(404, "the video was removed"), (503, finding.NOT_DOWNLOADED)])
def test_a_failed_download_is_listed_and_tried_again(published, from_site, status, reason):
    assert reasons(from_site(status))["web.mp4"] == reason
    assert from_site(published.paths["web"]).matched_by == {"checksum": 1}


def test_a_folder_may_hold_copies_under_other_names_and_files_that_are_no_video(published, tmp_path):
    (folder := tmp_path / "mine").mkdir()
    write_copy(folder / "renamed.mkv", published.images["web"])
    (folder / "own.mp4").write_text("<html>")
    result = from_folder(published, tmp_path, folder)
    assert result.matched_by == {"pictures": 1}
    assert reasons(result) == {"own.mp4": "not a video, or its index is missing"}


def test_published_video_needs_no_source(published, exported, tmp_path):
    result = rebuild(exported(publish="*"), tmp_path / "out", downloads=None)
    assert result.matched_by == {"release": 2}
    assert media(result.layout.dataset) == media(published.layout.dataset)


KILLED_IN_SECOND_CLIP = """
import os, pathlib, sys
from motionscape.outputs.release import rebuild
from motionscape.outputs.release import recutting
from motionscape.outputs.release import verify
assert "torch" not in sys.modules
write_clip, written = recutting.write_clip, []
def dying(*arguments):
    written.append(write_clip(*arguments))
    if len(written) == 2:
        os.kill(os.getpid(), 9)
recutting.write_clip = dying
release, output, sources = map(pathlib.Path, sys.argv[1:])
rebuild.rebuild(release, output, [sources], None)
"""


def test_it_imports_no_torch_and_resumes_after_a_kill(published, tmp_path, monkeypatch):
    arguments = published.release, tmp_path / "out", published.root / "sources"
    assert subprocess.run([sys.executable, "-c", KILLED_IN_SECOND_CLIP, *arguments]).returncode == -9
    assert not (tmp_path / "out" / "dataset" / "metadata.parquet").exists()
    scanned, scan = [], recutting.Reel.scan
    monkeypatch.setattr(recutting.Reel, "scan", lambda path, scratch: scanned.append(path.name) or scan(path, scratch))
    result = from_folder(published, tmp_path)
    assert scanned == ["own.mp4"]
    assert media(result.layout.dataset) == media(published.layout.dataset)
    assert not list((tmp_path / "out").rglob(".partial-*"))


def test_a_clip_that_was_cut_wrongly_is_not_kept(published, tmp_path, monkeypatch):
    write_clip = recutting.write_clip
    monkeypatch.setattr(
        recutting, "write_clip", lambda path, source, span, *rest: write_clip(path, source, span.shifted(-1), *rest)
    )
    result = from_folder(published, tmp_path)
    assert set(reasons(result).values()) == {recutting.MISCUT}
    assert not media(result.layout.dataset)


def test_a_damaged_file_of_cameras_loses_only_its_clip(published, tmp_path):
    release = shutil.copytree(published.release, tmp_path / "release")
    (release / rows_by_name(release)["own"]["cameras"]).write_text("damaged")
    result = from_folder(published, tmp_path, release=release)
    assert (reasons(result), list(rows_by_name(result.layout.dataset))) == ({"own.mp4": BAD_FILE}, ["web"])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"cameras": "../../outside.npz"}, "outside the folder"),
        ({"file_name": "videos/../../outside.mp4"}, "outside the folder"),
        ({"clip_id": "../../outside"}, "row 1: clip_id"),
        ({"fps": 0.0}, "row 1: fps"),
        ({"frames": 5}, "another number of frames"),
        ({"fingerprints": "AAAA"}, "fingerprints are damaged"),
        ({"version": "99"}, "format version 99"),
    ],
)
def test_a_malformed_release_is_refused_before_anything_is_written(published, tmp_path, values, message):
    rewrite(release := shutil.copytree(published.release, tmp_path / "release"), **values)
    with pytest.raises(RunError, match=message):
        from_folder(published, tmp_path, release=release)
    assert list(tmp_path.iterdir()) == [release]


def test_a_wrong_folder_is_a_clear_error(published, tmp_path):
    with pytest.raises(RunError, match="There is no file or folder"):
        from_folder(published, tmp_path, tmp_path / "nowhere")
    with pytest.raises(RunError, match="Not a directory"):
        rebuild(published.release, published.paths["own"], downloads=None)


def test_it_overwrites_no_run_and_takes_no_dataset_for_a_release(published, tmp_path):
    with pytest.raises(RunError, match="already holds other results"):
        rebuild(published.release, published.layout.root, downloads=None)
    with pytest.raises(RunError, match="not a whole release"):
        rebuild(published.layout.dataset, tmp_path, downloads=None)


def test_another_release_does_not_wipe_out_the_clips_of_the_first(published, exported, tmp_path):
    before = media(from_folder(published, tmp_path, release=exported('place == "Alps"')).layout.dataset)
    with pytest.raises(RunError, match="holds the clips of another release"):
        from_folder(published, tmp_path, release=exported('place != "Alps"'))
    assert media(tmp_path / "out" / "dataset") == before != {}
    assert from_folder(published, tmp_path, release=exported()).matched_by.total() == 2  # a later version of it


@pytest.mark.parametrize("step", ["Reel.scan", "write_clip"])
def test_a_failed_read_stops_a_rebuild_and_blames_no_source(step, published, tmp_path, monkeypatch):
    disk = fail_reads(monkeypatch, published.paths["web"], errno.EIO)
    if step == "write_clip":
        disk.is_failing, write_clip = False, recutting.write_clip

        def failing_from_now(*arguments):
            disk.is_failing = arguments[1].path == published.paths["web"]
            return write_clip(*arguments)

        monkeypatch.setattr(recutting, "write_clip", failing_from_now)
    with pytest.raises(RunError, match=r"web\.mp4 could not be read"):
        from_folder(published, tmp_path)
    monkeypatch.undo()
    assert from_folder(published, tmp_path).matched_by == {"checksum": 2}


def test_a_source_named_by_its_host_is_fetched_from_its_url(published, tmp_path):
    published.pages["/web.mp4"] = published.paths["web"].read_bytes()
    downloads = DownloadSettings(folder=tmp_path / "downloads", pause_seconds=0)
    finder = finding.Finder([], [], tmp_path, Store(tmp_path), downloads)
    row = rows_by_name(published.release)["web"] | {"source": f"http://{published.site.host}#0123456789ab"}
    assert [each.path.read_bytes() for each in finder.candidates(row)] == [published.pages["/web.mp4"]]
    assert [each.fault for each in finder.candidates(row | {"url": None})] == [finding.NO_URL]
