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
