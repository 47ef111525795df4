import pytest

from motionscape.config.repeated_keys import refuse_repeated_keys
from motionscape.core.errors import RunError


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "pose:\n  enabled: false\nflow: {}\npose:\n  backend: droid\n",
            "line 4: pose is given twice, first on line 1",
        ),
        ("a:\n  - b:\n      c: 1\n      'c': 2\n", "line 4: a.b.c is given twice"),
        ("a={b: 1, b: 2}", "line 1: a.b is given twice"),
        ("{b: 1, b: 2}", "line 1: b is given twice"),
        ('{\n\t"a": 1,\n\t"a": 2\n}', "line 3: a is given twice"),
        ("\ufeffa: 1\r\na: 2\r\n", "line 2: a is given twice"),
    ],
)
def test_a_repeated_key_is_named_with_its_line(text, message):
    with pytest.raises(RunError, match=f"^mine.yaml, {message}"):
        refuse_repeated_keys(text, "mine.yaml")


@pytest.mark.parametrize(
    "text", ["", "a: {b: 1}\nc: {b: 1}", "a: &x {b: 1}\nc: {<<: *x, b: 2}", "a: &x [*x]", "videos={a: b: c", "a=3"]
)
def test_anything_else_is_left_to_the_loader(text):
    assert refuse_repeated_keys(text, "mine.yaml") is None
