import json

from support import versions

from motionscape.core.versions import VERSIONS


def test_someone_has_decided_whether_each_change_to_a_stage_changes_its_results():
    changed = versions.undecided(json.loads(versions.DECIDED.read_bytes()))
    listed = "".join(f"\n  {name}, used by: {' '.join(stages)}" for name, stages in changed.items())
    assert not changed, (
        f"This code has changed:{listed}\nUsers' stored work stays in use unless its stage's version rises. Run "
        "`make versions CHANGED='STAGE ...'` for the stages whose results may differ, or `make versions CHANGED=none`."
    )


def test_every_script_has_a_version():
    assert {path.stem for path in (versions.ROOT / "scripts").glob("*.py")} == VERSIONS.keys() - versions.PARTS.keys()


def test_a_change_deep_in_the_library_is_traced_to_its_stages():
    name = "src/motionscape/stages/clips/h264.py"
    changed = versions.undecided(versions.fingerprints() | {name: "older"})
    assert list(changed) == [name] and "clips" in changed[name] and "flow" not in changed[name]
    assert "src/motionscape/poses/bundle/reprojection.py" in versions.files_of("tracks")
    assert "src/motionscape/stages/captions/writer.py" in versions.files_of("captions")  # imported inside a function


def test_comments_and_layout_are_no_change_but_a_number_is():
    plain = versions.code_fingerprint("def f(x):\n    return x * 2")
    assert versions.code_fingerprint('"""Doc."""\ndef f(\n  x,\n):\n    """Doc."""\n    return x*2  # why') == plain
    assert plain not in map(versions.code_fingerprint, ["def f(x):\n    return x * 3", "def f(x):\n    return x * 0"])
