import pytest
import yaml

from motionscape.config.loading import load_config
from motionscape.core.errors import RunError
from motionscape.outputs.exports.check import check_formats
from motionscape.run.workflow import workflow_folder


def load(values):
    config = load_config(values | {"relevance": {"enabled": False}})
    check_formats(config)
    return config


@pytest.mark.parametrize(
    ("group", "values", "needed"),
    [
        ("pose", {"backend": "tracks", "save_depth": True}, "pose.backend: droid"),
        ("pose", {"backend": "import", "folder": "poses", "droid_pixels": 20000}, "pose.backend: droid"),
        ("pose", {"backend": "droid", "folder": "poses"}, "pose.backend: import"),
        ("caption", {"temperature": 0}, "caption.backend: openai"),
        ("caption", {"base_url": "http://127.0.0.1:8000/v1"}, "caption.backend: openai"),
        ("caption", {"backend": "openai", "frames_shown": 3}, "caption.backend: local"),
        ("flow", {"model": "raft"}, "flow.backend: ptlflow"),
        ("flow", {"batch_size": 2}, "flow.backend: ptlflow"),
        ("export", {"formats": "release", "size": [640, 352]}, "webdataset"),
        ("export", {"formats": "cosmos", "shard_megabytes": 5}, "webdataset"),
        ("export", {"formats": "webdataset", "cosmos_frames": 49}, "cosmos"),
        ("export", {"formats": "colmap", "crf": 30}, "webdataset"),
        ("export", {"formats": "tum", "release": {"name": "Alps"}}, "release"),
    ],
)
def test_a_setting_that_would_do_nothing_names_what_it_needs(group, values, needed):
    with pytest.raises(RunError, match=f"^{group}.{list(values)[-1]} takes effect only with .*{needed}"):
        load({group: values})


def test_undistorting_needs_poses():
    with pytest.raises(RunError, match="undistort needs each clip's lens"):
        load({"pose": {"enabled": False}, "export": {"formats": "cosmos", "undistort": True}})


@pytest.mark.parametrize(
    "values",
    [
        yaml.safe_load((workflow_folder() / "presets" / "paper.yaml").read_text()),
        {"caption": {"enabled": False, "temperature": 0}, "export": {"frames": 49}},
        {"caption": {"key_variable": "OPENAI_API_KEY"}, "flow": {"model": "raft_small"}},
    ],
    ids=["paper", "stages that are off", "defaults spelled out"],
)
def test_sound_settings_load_and_so_does_their_full_record(values):
    config = load(values)
    assert load(config.model_dump(mode="json")) == config
