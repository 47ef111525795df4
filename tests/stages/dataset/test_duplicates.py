import cv2
import numpy as np

from motionscape.records.frame_codes import frame_code
from motionscape.render.flight import Flight
from motionscape.stages.dataset.duplicates import find_duplicates


def random_codes(seed, frames=90):
    return np.random.default_rng(seed).integers(0, 2**32, (frames, 8), "<u4")


def found(clips, videos=None):
    """The earlier clip is the better."""
    places = np.arange(len(clips))
    return find_duplicates(lambda: clips, np.array(videos or places), -places.astype(float))


def test_two_parts_of_a_shot_both_stay_best_when_a_lesser_copy_links_them():
    shot = random_codes(0, 600)
    duplicates = found([shot[:300], shot[300:], shot[200:400], random_codes(1)], videos=[0, 0, 1, 2])
    assert (duplicates.group, duplicates.outdone) == ({0: 0, 1: 0, 2: 0}, {2})


def test_a_short_excerpt_is_found_in_a_long_clip():
    shot = random_codes(0, 20_000)
    assert found([shot, shot[12_345:12_405]]).outdone == {1}


def test_an_intro_in_hundreds_of_videos_is_one_group_with_one_best_copy():
    duplicates = found([random_codes(0)] * 200)
    assert (duplicates.group, duplicates.outdone) == (dict.fromkeys(range(200), 0), set(range(1, 200)))


def test_clips_of_one_video_and_clips_without_codes_are_not_grouped():
    assert not found([random_codes(0), random_codes(0), random_codes(0, 0), random_codes(0, 0)], [0, 0, 1, 2]).group
    assert not found([]).group


def test_a_logo_neither_hides_a_copy_nor_makes_one():
    def code(grey, logo):
        marked = cv2.putText(grey.copy(), logo, (250, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 255, 2)
        return frame_code(marked)

    one, other = (Flight(seed, (320, 180)).frame(0)[..., 1] // 3 + 90 for seed in (1, 2))
    assert np.bitwise_count(code(one, "LOGO") ^ code(one, "")).sum() < 40
    assert np.bitwise_count(code(one, "LOGO") ^ code(other, "LOGO")).sum() > 80
    assert code(np.full_like(one, 170), "LOGO") is None
