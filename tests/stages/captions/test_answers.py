import json
import re
from pathlib import Path

import pytest
from openai.types.shared import chat_model
from support.chat_server import GOOD

from motionscape.config.caption import DEFAULT_MODELS, CaptionSettings
from motionscape.core.store import Store
from motionscape.records.proxy import Crop
from motionscape.records.segments import Segment
from motionscape.stages.captions.answers import Answer, answer_path, read_answer, stored_answer
from motionscape.stages.captions.windows import NOT_VALID, REFUSED, UNUSABLE, Window
from motionscape.timeline import Span

SPAN = Span(0, 150)


def read(content=None, **fields):
    return read_answer(Answer(json.dumps(GOOD | fields) if content is None else content), SPAN, checks_validity=True)


def test_answers_of_the_first_release_are_still_found_and_read(tmp_path):
    """If this fails, users would pay again for what they have. Don't update the name or the text."""
    window = Window(SPAN, (15, 45, 75, 105, 135), Segment(SPAN, Crop(0, 0, 640, 360)))
    path = answer_path(Store(tmp_path), "ab" * 32, window, CaptionSettings(backend="openai", model="gpt-5.4-mini"))
    assert path.relative_to(tmp_path).as_posix() == "captions/ab/ababababababababab/3ac07c5df3279ba4085d.json"
    path.parent.mkdir(parents=True)
    fields = (
        '"refusal": "", "finish_reason": "stop", "model": "m", "max_tokens": 9, "input_tokens": 1, "output_tokens": 2'
    )
    path.write_text(f'{{"content": {json.dumps(json.dumps(GOOD))}, {fields}}}')
    assert read_answer(stored_answer(path, 2000), SPAN, True).scene == GOOD["scene"]


def test_the_default_model_has_no_shutdown_date_in_the_installed_client():
    listed, _, deprecated = Path(chat_model.__file__).read_text().partition("Deprecated values")
    assert f'"{DEFAULT_MODELS["openai"]}"' in listed and f'"{DEFAULT_MODELS["openai"]}"' not in deprecated


@pytest.mark.parametrize(
    "fields",
    [
        {"weather": "hail"},
        {"weather": None},
        {"scene": ""},
        {"scene": "..."},
        {"scene": "go " * 400},
        {"light": 3},
        {"environment": " "},
        {"valid": "maybe"},
        {"scene": "A\x1b[2J field"},
    ],
)
def test_a_bad_field_is_never_published(fields):
    assert (read(**fields).rejection, read(**fields).scene) == (UNUSABLE, "")


@pytest.mark.parametrize("content", ["", "[]", "null", '{"valid": true}', json.dumps(GOOD)[:-9]])
def test_what_is_not_the_object_is_invalid(content):
    assert read(content).rejection == UNUSABLE


def test_refusals_in_plain_words_are_refusals():
    assert read("I'm sorry, I can't help.").rejection == read(scene="I cannot see the images.").rejection == REFUSED
    assert read_answer(Answer(json.dumps(GOOD), finish_reason="content_filter"), SPAN, True).rejection == REFUSED


def test_footage_that_is_not_valid_needs_no_description():
    assert read(valid=False, scene="", environment="").rejection == NOT_VALID


def test_harmless_slips_are_mended():
    assert read(f"```json\n{json.dumps(GOOD)}\n```") == read()
    window = read(weather=" Foggy", scene="a  lake\nin fog", environment="A wide mountain lake shore with trees.")
    assert (window.weather, window.scene, window.environment) == ("foggy", "A lake in fog.", "wide mountain lake shore")


@pytest.mark.parametrize(
    ("scene", "published"),
    [
        ("A lake. The camera slowly pans left.", "A lake."),
        ("The camera pans left. A lake lies below.", "A lake lies below."),
        ("The camera pans left over a lake.", "The video shows a lake."),
        ("A lake comes into view as the drone moves backward.", "A lake comes into view."),
        ("As the camera tilts up, a lake appears.", "A lake appears."),
    ],
)
def test_a_guess_at_the_motion_does_not_stay_in_the_scene_to_contradict_the_poses(scene, published):
    assert read(scene=scene).scene == published


@pytest.mark.parametrize(
    "values",
    [
        {"base_url": "http://me:hunter2@127.0.0.1/v1"},
        {"base_url": "http://127.0.0.1/v1?key=hunter2"},
        {"key_variable": "sk-hunter2"},
    ],
)
def test_a_secret_in_the_settings_is_refused_without_being_repeated(values):
    from motionscape.config.loading import load_config
    from motionscape.core.errors import RunError

    with pytest.raises(RunError) as raised:
        load_config({"caption": {"backend": "openai", **values}, "relevance": {"enabled": False}})
    assert re.search("base_url|key_variable", str(raised.value)) and "hunter2" not in str(raised.value)


def test_only_a_local_model_can_be_a_folder(tmp_path, monkeypatch):
    (tmp_path / "llava").mkdir()
    monkeypatch.chdir(tmp_path)
    assert CaptionSettings(model="llava").model == str(tmp_path / "llava")
    assert CaptionSettings(backend="openai", model="llava").model == "llava"
