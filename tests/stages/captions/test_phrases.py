import pytest

from motionscape.stages.captions.phrases import place_name, scene_candidates, trusted_part


@pytest.mark.parametrize(
    ("ending", "kept"),
    [
        (" a tall, narrow tower beside a lake.", "a tall, narrow tower beside a lake"),
        (" a town with a harbour, possibly in the north.", "a town with a harbour"),
        (" a forest in mist, creating a quiet mood.", "a forest in mist"),
        (" a ridge under a clear blue sky.", "a ridge"),
        (" a field with a barn, a pond, and a clear sky.", "a field with a barn and a pond"),
        (" a bridge over a river, surrounded by green and yel", "a bridge over a river"),
        (" a clear sky.", ""),
    ],
)
def test_guesses_sky_and_broken_ends_are_cut(ending, kept):
    assert trusted_part(ending) == kept


def test_a_subject_needs_several_witnesses():
    lone = [" a cliff with a person on top.", " a dog standing on a rock.", " a cliff."]
    assert scene_candidates(lone) == ["a cliff"]
    assert "a dog on a cliff" in scene_candidates([*lone, " a dog on a cliff."])
    assert scene_candidates([*lone, " a man on a cliff."]) == ["a cliff"]
    assert "a man on a cliff" in scene_candidates([*lone, " a man on a cliff.", " a hiker."])


@pytest.mark.parametrize(
    ("ending", "name"),
    [(" a coastal town with a church", "coastal town"), (" an old wide green and", "old wide green"), (" a", "")],
)
def test_place_names(ending, name):
    assert place_name(ending) == name
