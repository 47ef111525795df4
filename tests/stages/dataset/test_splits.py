from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from motionscape.config.export import SelectionSettings
from motionscape.sources.source import Excerpt, Source
from motionscape.stages.dataset.splits import SplitRecord, assign_splits, ties

THIRDS = SelectionSettings(validation_share=0.33, test_share=0.33)


def test_shares_are_met_and_a_fresh_run_with_more_videos_moves_none():
    videos = {f"{number}": [] for number in range(4000)}
    splits = assign_splits(videos, SelectionSettings(test_share=0.1), SplitRecord()).by_content
    counts = Counter(splits.values())
    assert (counts["validation"], counts["test"]) == pytest.approx((200, 400), rel=0.2)
    fewer = assign_splits(dict(list(videos.items())[::3]), SelectionSettings(test_share=0.1), SplitRecord())
    assert fewer.by_content.items() <= splits.items()


@given(st.lists(st.lists(st.integers(0, 25), max_size=2), min_size=2, max_size=25))
def test_tied_videos_stay_together_and_move_only_when_two_splits_are_joined(groups_of_videos):
    videos, record = {}, SplitRecord()
    for number, groups in enumerate(groups_of_videos):
        names = [f"group {group}" for group in groups]
        joined = {record.by_content[video] for video in videos if set(videos[video]) & set(names)}
        videos[str(number)] = names
        before, record = record.by_content, assign_splits(videos, THIRDS, record)
        for name in {name for each in videos.values() for name in each}:
            assert len({record.by_content[video] for video in videos if name in videos[video]}) == 1
        if len(joined) < 2:
            assert before.items() <= record.by_content.items()
        elif "train" in joined:
            assert record.by_content[str(number)] == "train"
        assert assign_splits(videos, THIRDS, record) == record


def test_a_new_copy_follows_the_old_video():
    for number in range(20):
        before = assign_splits({f"old{number}": []}, THIRDS, SplitRecord())
        after = assign_splits({f"old{number}": [], "new": [f"video old{number}"]}, THIRDS, before)
        assert set(after.by_content.values()) == set(before.by_content.values())


def test_other_shares_draw_again():
    before = assign_splits({"a": []}, SelectionSettings(validation_share=0, test_share=0), SplitRecord())
    assert assign_splits({"a": []}, SelectionSettings(validation_share=0, test_share=1), before).by_content == {
        "a": "test"
    }


@pytest.mark.parametrize(
    ("one", "other", "are_tied"),
    [
        ("GH010123.MP4", "GH020123.MP4", True),
        ("day/GOPR0123.MP4", "day/gp010123.mp4", True),
        ("DCIM/100GOPRO/GX010123.MP4", "DCIM/101GOPRO/GX020123_stabilized.mp4", True),
        ("GX010123.MP4", "GX010124.MP4", False),
        ("monday/GX010001.MP4", "friday/GX010001.MP4", False),
        ("DJI_0123.MP4", "DJI_0123.MOV", False),
        ("DJI_0007_001.MP4", "DJI_0007_002.MP4", True),
        ("DJI_0007.MP4", "DJI_0007_001.MP4", True),
        ("DCIM/100MEDIA/DJI_0999_001.MP4", "DCIM/101MEDIA/DJI_0999_002.MP4", True),
        ("DJI_20240501120000_0007_D_001.MP4", "DJI_20240501120000_0007_D_002.MP4", True),
        ("DJI_0007_001.MP4", "DJI_0008_001.MP4", False),
        ("VIRB0012.MP4", "VIRB0012-2.MP4", True),
        ("VID_20240501_120000_00_001.mp4", "VID_20240501_120000_00_002.mp4", True),
        ("A001_C002_0501AB_001.mov", "A001_C002_0501AB_002.mov", True),
        ("gorge (part 1).mp4", "gorge (part 2).mp4", True),
        ("flight_2024_01.mp4", "flight_2024_02.mp4", False),
    ],
)
def test_chapters_of_one_recording_are_tied(one, other, are_tied):
    assert bool(set(ties(Source(one))) & set(ties(Source(other)))) == are_tied


def test_chapters_are_tied_even_if_their_names_do_not_show_it():
    files = Source("b/DJI_0007_001.MP4", "/b/DJI_0007_001.MP4"), Source("DJI_0007_002.MP4", "/b/DJI_0007_002.MP4")
    urls = [Source(f"https://example.org#{n}", url=f"https://example.org/GX0{n}0123.MP4?sig={n}") for n in (1, 2)]
    for one, other in (files, urls):
        assert set(ties(one)) & set(ties(other))


def test_a_group_is_the_same_however_it_was_capitalised():
    one, other = (Source(name, excerpts=[Excerpt(columns={"group": name})]) for name in ("Alps", "alps"))
    assert ties(one) == ties(other) != []
