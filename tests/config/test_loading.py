import pytest
import yaml

from motionscape.config.loading import config_of_only, load_config, pick
from motionscape.core.errors import RunError
from motionscape.run.workflow import workflow_folder

DEFAULTS = yaml.safe_load((workflow_folder() / "config.yaml").read_text())


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"vidoes": "a"}, "vidoes is not a setting. Did you mean videos?"),
        ({"segments": {"min": 1}}, "segments.min is not a setting.* min_seconds"),
        ({"device": "gpu"}, "device is 'gpu': it should be 'auto', 'cpu' or 'cuda'"),
        ({"segments": {"min_seconds": "-1"}}, "segments.min_seconds is '-1': .* greater than or equal to 0"),
        ({"segments": {"min_seconds": "nan"}}, "segments.min_seconds .* finite"),
        ({"pose": False}, "pose is False, but takes keys.* enabled"),
        ({"pose": {"lens": {"fx": 9, "fov": 9}}}, "pose.lens.fov is not a setting. Did you mean fov_deg?"),
        ({"pose": {"enabled:false": None}}, "pose.enabled needs a colon and a space"),
        ({"relevance": {"wanted": "a dog"}}, r"relevance.wanted is 'a dog': it should be a list, as in \[a, b\]"),
        ({"output": f"{__file__}/results"}, "output: .*test_loading.py is a file, not a folder"),
        ({"relevance": {"wanted": []}}, "at least one prompt"),
    ],
)
def test_a_mistake_is_named_with_what_is_accepted(values, message):
    with pytest.raises(RunError, match=message):
        load_config(DEFAULTS | values)


def test_values_arrive_from_the_command_line_as_strings():
    strings = {
        "videos": 2024,
        "pose": {"enabled": "false"},
        "caption": {"validity": "null"},
        "shots": {"threshold": ".4"},
    }
    config = load_config(DEFAULTS | strings)
    assert (config.videos, config.pose.enabled, config.caption.validity, config.shots.threshold) == (
        ("2024",),
        False,
        None,
        0.4,
    )


def test_a_job_cannot_read_a_setting_that_its_rule_does_not_list():
    config = config_of_only(
        pick(load_config(DEFAULTS | {"relevance": {**DEFAULTS["relevance"], "fps": 2}}), ["relevance.fps"])
    )
    assert config.relevance.fps == 2
    with pytest.raises(AttributeError):
        _ = config.relevance.threshold
