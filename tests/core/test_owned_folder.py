import pytest

from motionscape.core.owned_folder import JOURNAL, disown, owned_folder


def names(root):
    return sorted(path.relative_to(root).as_posix() for path in root.rglob("*"))


def test_only_our_stale_files_go_even_after_a_failed_run(tmp_path):
    with owned_folder(tmp_path) as folder:
        for name in "a/old.txt", "b/c/old.txt", "same.txt":
            folder.write(name, "1")
    (tmp_path / "a" / "mine.txt").write_text("the user's")
    with pytest.raises(KeyboardInterrupt), owned_folder(tmp_path) as folder:
        folder.write("d/half.txt", "2")
        raise KeyboardInterrupt
    # What a kill leaves: a partial file, and a line cut short.
    (tmp_path / "d" / ".partial-0123.txt").touch()
    with (tmp_path / JOURNAL).open("a") as journal:
        journal.write("a/mine.txt")

    with owned_folder(tmp_path) as folder:
        folder.write("same.txt", "3")
    assert names(tmp_path) == [JOURNAL, "a", "a/mine.txt", "same.txt"]
    disown(tmp_path)
    assert names(tmp_path) == ["a", "a/mine.txt"]


def test_a_list_that_names_files_outside_the_folder_deletes_none(tmp_path):
    (tmp_path / "copied").mkdir()
    (tmp_path / "copied" / JOURNAL).write_text(f"../mine.txt\n{tmp_path / 'mine.txt'}\n")
    (tmp_path / "mine.txt").touch()
    disown(tmp_path / "copied")
    assert names(tmp_path) == ["mine.txt"]


def test_an_edited_file_is_saved_before_it_is_replaced_or_removed_and_edited_prose_stays(tmp_path):
    root, original = tmp_path / "export", tmp_path / "original.mp4"
    original.write_text("video")

    def fill(version):
        with owned_folder(root) as folder:
            for name in "README.md", "a.txt", "untouched.txt":
                folder.write(name, version)
            folder.copy("a.mp4", original)

    fill("1")
    for name in "README.md", "a.txt", "a.mp4":
        (root / name).write_text("x")
    assert original.read_text() == "video"
    fill("2")
    assert [(root / name).read_text() for name in ("README.md", "a.txt", "a.mp4")] == ["x", "2", "video"]
    fill("3")
    disown(root)
    assert not root.exists()
    assert {path.name: path.read_text() for path in (tmp_path / "export.edited").iterdir()} == dict.fromkeys(
        ["README.md", "a.txt", "a.mp4"], "x"
    )


def test_a_card_that_an_earlier_version_listed_without_a_checksum_is_taken_as_edited(tmp_path):
    (tmp_path / JOURNAL).write_text("README.md\n")
    (tmp_path / "README.md").write_text("the publisher's")
    with owned_folder(tmp_path) as folder:
        folder.write("README.md", "generated")
    assert (tmp_path / "README.md").read_text() == "the publisher's"
