import pytest

from motionscape.core.store import Store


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
