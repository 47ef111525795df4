from motionscape.config.root import Config
from motionscape.config.trees import dotted
from motionscape.run.deciding_settings import BY_REASON, BY_STAGE


def test_every_setting_that_status_names_exists_and_every_limit_of_the_gate_is_named():
    settings = dict(dotted(Config().model_dump()))
    named = {name for names in (*BY_REASON.values(), *BY_STAGE.values()) for name in names}
    assert {name for name in settings if name.startswith("pose.gate.")} <= named <= settings.keys()
