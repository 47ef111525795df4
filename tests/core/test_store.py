import errno
import os
from unittest.mock import patch

import pytest

from motionscape.core.store import MANIFEST, Store


def test_an_entry_is_made_once_per_key_and_source(tmp_path):
    store, made = Store(tmp_path), []
    for content, key in ("a" * 64, 1), ("a" * 64, 1), ("a" * 64, 2), ("b" * 64, 1):
        store.fetch("kind", content, key, ".txt", lambda path: made.append(path.write_text("done")))
    assert len(made) == len(store.used) == 3


def test_a_half_written_entry_is_never_taken_as_done(tmp_path):
    def fail_midway(path):
        path.write_text("half")
        raise OSError("No space left on device")

    with pytest.raises(OSError, match="space"):
        Store(tmp_path).fetch("kind", "a" * 64, 1, ".txt", fail_midway)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def write_folder(folder):
    folder.mkdir()
    for name in "ab":
        (folder / name).write_text("whole")


@pytest.mark.parametrize(
    "damage",
    [
        lambda result: (result / "a").write_text("wh"),
        lambda result: (result / "a").write_text("wholf"),
        lambda result: (result / "a").unlink(),
        lambda result: result.with_name(MANIFEST).write_text(""),
        lambda result: result.with_name(MANIFEST).unlink(),
    ],
)
def test_a_damaged_entry_is_made_again(damage, tmp_path):
    damage(Store(tmp_path).fetch("kind", "a" * 64, 1, "", write_folder))
    result = Store(tmp_path).fetch("kind", "a" * 64, 1, "", write_folder)
    assert [(result / name).read_text() for name in "ab"] == ["whole", "whole"]


def test_an_entry_that_cannot_be_read_is_not_taken_for_a_damaged_one(tmp_path):
    result = Store(tmp_path).fetch("kind", "a" * 64, 1, "", write_folder)
    with patch("motionscape.core.store.sha256", side_effect=OSError(errno.EIO, "I/O")), pytest.raises(OSError):
        Store(tmp_path).fetch("kind", "a" * 64, 1, "", write_folder)
    assert (result / "a").exists()


def test_of_two_jobs_that_make_one_entry_the_first_wins_and_is_named_as_its_maker(tmp_path):
    def be_overtaken(path):
        Store(tmp_path, versions={"av": "1"}).fetch("kind", "a" * 64, 1, ".txt", lambda path: path.write_text("first"))
        path.write_text("second")

    store = Store(tmp_path, versions={"av": "2"})
    assert store.fetch("kind", "a" * 64, 1, ".txt", be_overtaken).read_text() == "first"
    assert store.versions_used() == {"av": ["1"]}


def test_an_entry_is_on_the_disk_before_it_appears(tmp_path):
    synced = set()
    with patch("os.fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino)):
        entry = Store(tmp_path).fetch("kind", "a" * 64, 1, "", write_folder).parent
    assert synced == {path.stat().st_ino for path in (entry, *entry.rglob("*"))}
