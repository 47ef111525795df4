"""Carrying on from the last run, and refusing to drop what it published. No job runs here."""

import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from motionscape.core.errors import RunError
from motionscape.core.layout import Layout
from motionscape.core.owned_folder import owned_folder
from motionscape.records.published import Published, PublishedVideo
from motionscape.run import planning
from motionscape.run.losses import refuse_losses
from motionscape.run.workflow import SNAKEFILE


@pytest.fixture(autouse=True)
def videos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for size, name in enumerate(["cards/1/a.mp4", "cards/2/b.mp4", "new.mp4"], 1):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(b"x" * size)


def plan(stages=(), **given):
    planning._plan_once.cache_clear()
    made = planning.plan_run(given, SNAKEFILE, is_job=False)
    refuse_losses(made, Layout(made.settings.output), stages)
    return made


def publish(stages=(), **given):
    made = plan(stages, **given)
    made.run.save(layout := Layout(made.settings.output))
    layout.dataset.mkdir(exist_ok=True)
    pq.write_table(pa.table({"source": [source.name for source in made.run.sources]}), layout.metadata)
    Published(list(map(PublishedVideo.of, made.run.sources)), list(stages)).save(layout)
    for name in made.settings.export.formats:
        with owned_folder(layout.exports / name) as folder:
            folder.write("a.txt", "")
    return layout


def names(made):
    return [source.name for source in made.run.sources]


def test_a_run_without_videos_carries_on_from_any_folder_and_add_adds(tmp_path, monkeypatch):
    publish(videos="cards", exclude="cards/2", pose={"enabled": "false"}, prune=True, download={"cookies": "c.txt"})
    monkeypatch.chdir("cards/1")
    again = plan(output="../../results", pose={"gate": {"min_tracks": 9}})
    assert names(again) == ["1/a.mp4"] and again.settings.download.cookies == tmp_path / "c.txt"
    assert (again.settings.pose.enabled, again.settings.pose.gate.min_tracks, again.settings.prune) == (False, 9, False)
    with pytest.raises(RunError, match="while `exclude` names it"):
        plan(output="../../results", add="../2/b.mp4")
    publish(output="../../results", add="../../new.mp4")
    assert names(plan(output="../../results")) == ["1/a.mp4", "new.mp4"]


def test_a_run_that_names_videos_starts_afresh_but_keeps_the_edits(caplog):
    Path("mine.csv").write_text("video,action\na.mp4,drop\n")
    publish(videos="cards", pose={"enabled": False}, edits="mine.csv")
    made = plan(videos="cards")
    assert made.settings.pose.enabled and "also set pose.enabled" in caplog.text
    assert [edit.sources for edit in made.run.edits] == [["1/a.mp4"]]


def test_the_settings_of_a_back_end_or_format_that_is_given_up_are_not_carried_on():
    export = {"formats": ["cosmos", "tum"], "cosmos_frames": 9, "fps": 5}
    publish(videos="cards", caption={"backend": "openai", "model": "seer", "max_tokens": 9, "fps": 2}, export=export)
    given = plan(caption={"backend": "local"}, export={"formats": "tum"}, prune=True).run.given
    assert (given["caption"], given["export"]) == ({"backend": "local", "fps": 2}, {"formats": ["tum"], "fps": 5})


def test_the_sample_is_replaced_without_permission():
    publish(export={"formats": ["tum"]})
    assert names(plan()) == ["sample.mp4"] and names(plan(videos="new.mp4")) == names(plan(add="new.mp4")) == [
        "new.mp4"
    ]


def unmount():
    Path("cards/2/b.mp4").unlink()


def unlink_target():
    unmount()
    Path("cards/2/b.mp4").symlink_to("nowhere")


def fill_the_card_again():
    Path("cards/2/b.mp4").write_text("another flight")


@pytest.mark.parametrize(
    ("change", "given"),
    [
        (lambda: None, {"videos": "new.mp4"}),
        (lambda: shutil.rmtree("results/work"), {}),
        (lambda: shutil.rmtree("results/work"), {"videos": "new.mp4"}),
        (unmount, {"videos": "cards"}),
        (unmount, {}),
        (unlink_target, {}),
        (lambda: Path("cards/2/b.mp4").write_text(""), {}),
        (fill_the_card_again, {"add": "cards"}),
        (
            lambda: (shutil.copytree("cards", "others"), Path("others/2/b.mp4").write_text("other")),
            {"videos": "others"},
        ),
    ],
)
def test_dropping_a_published_video_takes_prune(change, given):
    publish(videos="cards")
    change()
    with pytest.raises(RunError, match=r"(?s)would drop.*2/b\.mp4.*motionscape add.*prune=true"):
        plan(**given)
    assert plan(**given, prune=True).run.sources


@pytest.mark.parametrize(
    ("change", "given"),
    [
        (lambda: None, {"exclude": "b.mp4"}),
        (unmount, {"exclude": "2/b.mp4"}),
        (fill_the_card_again, {"videos": "cards"}),
        (lambda: Path("cards/2/b.mp4").rename("cards/2/renamed.mp4"), {}),
        (lambda: shutil.copytree("cards", "moved", copy_function=shutil.copy), {"videos": "moved"}),
    ],
)
def test_a_video_that_was_named_replaced_renamed_or_moved_is_no_loss(change, given):
    publish(videos="cards")
    change()
    assert "1/a.mp4" in names(plan(**given))


def test_a_missing_folder_stays_on_the_list_until_it_is_pruned():
    publish(videos=["cards/1", "cards/2"])
    shutil.move("cards/2", "away")
    with pytest.raises(RunError, match=r"b\.mp4"):
        plan(add="new.mp4")
    assert [Path(entry).name for entry in plan(prune=True).settings.videos] == ["1"]


def test_exports_and_custom_columns_are_not_dropped_by_leaving_them_out():
    publish(["greenness"], videos="cards", export={"formats": ["release"]})
    with pytest.raises(RunError, match=r"(?s)no longer lists: release.*greenness"):
        plan(videos="cards")
    assert plan(["greenness"]).settings.export.formats == ("release",)


def test_a_folder_of_version_0_1_carries_on():
    layout = publish(videos="cards", caption={"backend": "openai", "base_url": "http://localhost:1/v1"})
    record = json.loads(layout.run.read_bytes())
    record["config"]["caption"]["key_variable"] = "OPENAI_API_KEY"  # its default
    layout.run.write_text(json.dumps({key: record[key] for key in ("config", "sources", "id")}))
    layout.published.unlink()
    made = plan()
    assert names(made) == ["1/a.mp4", "2/b.mp4"]
    assert made.run.given["caption"] == {"backend": "openai", "base_url": "http://localhost:1/v1"}
    with pytest.raises(RunError, match="would drop"):
        plan(videos="new.mp4")
