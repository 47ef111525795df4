import base64
import io
import time
import traceback
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from support import numbered
from support.chat_server import Reply, answer, chat_server, error

from motionscape.config.caption import CaptionSettings
from motionscape.core.errors import RunError
from motionscape.core.store import Store
from motionscape.records.segments import Segment
from motionscape.stages.captions import service
from motionscape.stages.captions.estimate import estimate, explain
from motionscape.stages.captions.remote import caption_remotely, check_service
from motionscape.stages.captions.request_limits import MOST_UNUSABLE_IN_A_ROW, Gate, run_usage
from motionscape.stages.captions.windows import CUT_OFF, NOT_VALID, REFUSED, UNUSABLE, Window, plan_windows
from motionscape.timeline import Span

RELEASED_ANSWER = r"""{
 "content": "{\"scene\": \"A weir.\", \"light\": \"It is dim.\", \"motion\": \"It hovers.\", \"environment\": \"river\", \"weather\": \"foggy\", \"valid\": true}",
 "refusal": "",
 "finish_reason": "stop",
 "model": "gpt-5.4-mini",
 "max_tokens": 2000,
 "input_tokens": 700,
 "output_tokens": 60
}"""  # noqa: E501


class Runner:
    """Captions a 30-second video. Each call is a new run unless it names one."""

    def __init__(self, proxy, folder, url):
        self.proxy, self.folder, self.url, self.store = proxy, folder, url, Store(folder / "store")

    def settings(self, **values):
        return CaptionSettings(**{"backend": "openai", "base_url": self.url, "concurrency": 1} | values)

    def gate(self, settings, run=None):
        return Gate(self.folder / "locks", run or uuid.uuid4().hex, settings.concurrency, settings.max_requests)

    def windows(self, settings, span=None):
        segment = Segment(span or self.proxy.timeline.whole, self.proxy.picture_area(self.proxy.timeline.whole))
        return plan_windows([segment], self.proxy.timeline, settings.window_seconds, settings.fps)

    def __call__(self, run=None, span=None, **values):
        settings = self.settings(**values)
        windows, gate = self.windows(settings, span), self.gate(settings, run)
        captions, self.notes = caption_remotely(self.proxy, windows, settings, self.store, gate)
        return captions

    def estimate(self, **values):
        settings = self.settings(**values)
        return estimate([(self.proxy.info.content_hash, self.windows(settings))], settings, self.store)


@pytest.fixture
def caption(ingested, tmp_path, server, key, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setattr(service, "FIRST_WAIT_S", 0.001)
    proxy = ingested(numbered.write(tmp_path / "a.mp4", numbered.pictures(60), fps=2))
    return Runner(proxy, tmp_path, server.url)


def frames_sent(request):
    urls = [part["image_url"]["url"] for part in request["messages"][0]["content"] if part["type"] == "image_url"]
    pictures = [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]
    return [numbered.read_number(np.asarray(picture)) for picture in pictures]


def test_sends_a_frame_a_second_in_five_second_windows(caption, server, key):
    captions = caption(key_variable="OPENAI_API_KEY")
    assert [each.span for each in captions] == [Span(start, start + 10) for start in range(0, 60, 10)]
    assert {(each.scene, each.weather, each.rejection) for each in captions} == {
        ("Fields lie around a lake.", "sunny", None)
    }
    request = server.requests[1]
    assert frames_sent(request) == [11, 13, 15, 17, 19]
    assert request["messages"][0]["content"][0]["image_url"]["detail"] == "low"
    assert request["response_format"]["json_schema"]["strict"] and "temperature" not in request
    assert set(server.keys) == {f"Bearer {key}"}
    assert caption.notes["usage"] == {"requests": 6, "input_tokens": 4200, "output_tokens": 360, "reused_answers": 0}
    assert caption.notes["models"] == {"gpt-5.4-mini": "seer-1"}


def test_nothing_is_paid_for_twice(caption, server, monkeypatch):
    first = caption()
    monkeypatch.delenv("OPENAI_API_KEY")
    caption.proxy.info = replace(caption.proxy.info, proxy_key="other pixels")
    assert caption(max_requests=0, validity=None, max_tokens=50) == first
    assert len(server.requests) == 6 and caption.notes["usage"]["reused_answers"] == 6
    caption(span=Span(3, 60))
    assert len(server.requests) == 7  # only the window that lost a frame


def test_a_damaged_answer_is_asked_for_again(caption, server):
    first = caption()
    next(caption.folder.glob("store/captions/*/*/*")).write_bytes(b"")
    assert caption() == first and len(server.requests) == 7


@pytest.mark.parametrize("change", [{"model": "other"}, {"instructions": "Name the crops."}, {"validity": "a farm"}])
def test_another_question_is_asked_anew(caption, server, change):
    caption()
    caption(**change)
    assert len(server.requests) == 12


def test_bad_answers_are_rejected_and_not_asked_for_again(caption, server):
    server.play(
        answer("", refusal="I won't."),
        answer('{"scene": "Fie', "length"),
        answer("Nice fields!"),
        answer(valid=False),
        error(400, "content_policy_violation"),
    )
    for _ in range(2):
        captions = caption()
        assert [each.rejection for each in captions] == [REFUSED, CUT_OFF, UNUSABLE, NOT_VALID, REFUSED, None]
        assert [bool(each.scene) for each in captions] == [False, False, False, True, False, True]  # for a `keep`
        assert len(server.requests) == 6
    assert caption(max_tokens=4000)[1].rejection is None and len(server.requests) == 7
    assert caption(validity=None)[3].scene


def test_a_model_that_only_gives_bad_answers_stops_the_run(caption, server):
    server.script = lambda _: answer("", "length")
    with pytest.raises(RunError, match=r"raise caption\.max_tokens"):
        caption(window_seconds=1)
    assert len(server.requests) == MOST_UNUSABLE_IN_A_ROW


def test_passing_errors_are_retried(caption, server):
    faults = [
        error(429, "rate_limit_exceeded"),
        error(500),
        error(408),
        Reply(0, ""),
        Reply(200, "<html>"),
        Reply(200, {}),
    ]
    server.play(*faults, Reply(502, "<html>Bad gateway"))
    assert not any(each.rejection for each in caption())
    assert len(server.requests) == 13 and len(set(server.questions[:8])) == 1


def test_waits_as_long_as_the_service_asks(caption, server):
    arrivals = []
    server.script = lambda number: (
        arrivals.append(time.monotonic()) or (answer() if number else error(429, retry_after="0.3"))
    )
    caption()
    assert arrivals[1] - arrivals[0] >= 0.3


def test_a_service_that_stays_down_fails_the_job_and_rejects_nothing(caption, server):
    server.script = lambda _: error(503, message="Overloaded")
    with pytest.raises(RunError, match="gave no answer: HTTP 503: Overloaded"):
        caption(retries=2)
    assert len(server.requests) == 3 and not list(caption.folder.glob("store/captions/*/*/*"))


@pytest.mark.parametrize(
    "empty",
    [
        error(429, "insufficient_quota"),
        error(429, "project_spend_limit_exceeded", kind="insufficient_quota"),
        error(402),
    ],
)
def test_an_empty_quota_stops_every_job_and_keeps_what_was_paid_for(caption, server, empty):
    server.play(answer(), answer(), empty)
    for _ in range(2):
        with pytest.raises(RunError, match="quota or credit is used up"):
            caption(run="one")
        assert len(server.requests) == 3
    assert run_usage(caption.folder / "locks", "one") == {"requests": 3, "input_tokens": 1400, "output_tokens": 120}
    caption(run="two")
    assert len(server.requests) == 7


def test_the_budget_holds_across_jobs_and_retries(caption, server):
    server.play(error(500))
    for model in ("one", "another"):
        with pytest.raises(RunError, match="budget of 4 requests"):
            caption(run="one", model=model, max_requests=4, concurrency=3)
    assert len(server.requests) == 4


def test_two_copies_of_a_video_are_paid_for_once(caption, server):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: caption(run="one", concurrency=4), range(2))
    assert first == second and len(server.requests) == 6


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (error(401, "invalid_api_key", "Incorrect API key provided: KEY"), "refused the key in .* OPENAI_API_KEY"),
        (error(404, "model_not_found", "The model does not exist"), "no model gpt-5.4-mini: it is unknown, retired"),
        (error(400, None, "Images are not supported. You sent KEY"), "Images are not supported"),
        (error(403, None, "Bearer KEY may not"), "HTTP 403"),
        (error(500, None, "Crashed on KEY"), "gave no answer"),
    ],
)
def test_the_check_names_the_cause_and_never_the_key(caption, server, key, caplog, reply, cause):
    message = reply.body["error"]["message"].replace("KEY", key)
    server.script = lambda _: error(reply.status, reply.body["error"]["code"], message)
    with pytest.raises(RunError, match=cause) as raised:
        check_service(caption.settings(key_variable="OPENAI_API_KEY"), caption.gate(caption.settings()))
    assert len(server.requests) == (4 if reply.status == 500 else 1)
    written = "".join(path.read_text() for path in caption.folder.glob("locks/captions/*"))
    assert key not in "".join(traceback.format_exception(raised.value)) + caplog.text + written


def test_a_key_is_needed_only_for_openai_itself(caption, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    settings = caption.settings(base_url=None)
    with pytest.raises(RunError, match="need a key"):
        service.Service(settings, caption.gate(settings))
    assert len(caption()) == 6


def test_the_estimate_sends_nothing_and_learns_from_stored_answers(caption, server):
    before = caption.estimate()
    assert (before.requests, before.pictures, before.from_answers, server.requests) == (6, 30, False, [])
    assert caption.estimate(model="gpt-4o-mini").input_tokens > 30 * 2833
    assert "would stop" in explain(before, caption.settings(max_requests=6))
    caption(span=Span(0, 20))
    after = caption.estimate()
    assert (after.windows, after.requests, after.input_tokens, after.output_tokens) == (6, 4, 4 * 700, 4 * 60)


def test_another_service_gets_nothing_of_the_openai_account(caption, server, key, monkeypatch):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "hunter2")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer hunter2\nX-Team: hunter2")
    caption(span=Span(0, 10))
    assert "hunter2" not in str(server.headers) and key not in str(server.headers)
    caption(span=Span(10, 20), key_variable="OPENAI_API_KEY")
    assert server.keys == ["Bearer none", f"Bearer {key}"]


@pytest.mark.parametrize(
    ("base_url", "is_sent"),
    [
        (None, True),
        ("https://eu.api.openai.com/v1/", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example.org/v1", False),
    ],
)
def test_which_addresses_are_openais(base_url, is_sent, caption, key):
    settings = caption.settings(base_url=base_url)
    assert (service.Service(settings, caption.gate(settings))._client.api_key == key) == is_sent


def test_the_clients_own_variable_does_not_choose_the_service(caption, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    settings = caption.settings(base_url=None)
    with pytest.raises(RunError, match=r"only caption\.base_url"):
        service.Service(settings, caption.gate(settings))


def test_two_servers_with_one_model_name_keep_their_answers_apart(caption, server):
    with chat_server() as other:
        other.script = lambda _: answer(scene="A quarry.")
        for _ in range(2):
            assert caption()[0].scene == "Fields lie around a lake."
            assert caption(base_url=other.url)[0].scene == "A quarry."
        assert caption(base_url=other.url, server_name=f"{server.url}/") == caption()
    assert len(server.requests) == len(other.requests) == 6


@pytest.mark.parametrize("is_openai_first", [True, False])
def test_a_released_answer_is_not_bought_again_and_goes_to_one_server(is_openai_first, caption, server):
    """The name and the text are what the first release wrote. Don't update them."""
    released = caption.folder / "store/captions/ab/ababababababababab/3ac07c5df3279ba4085d.json"
    released.parent.mkdir(parents=True)
    released.write_text(RELEASED_ANSWER)
    caption.proxy.info = replace(caption.proxy.info, content_hash="ab" * 32)
    window = Window(Span(0, 150), (15, 45, 75, 105, 135), caption.windows(caption.settings())[0].segment)
    caption.windows = lambda *_: [window]
    first, second = (None, server.url) if is_openai_first else (server.url, None)

    assert caption.estimate(base_url=second).requests == 0  # and claims nothing
    for _ in range(2):
        assert caption(base_url=first, max_requests=0, temperature=1)[0].scene == "A weir."
        assert caption.estimate(base_url=second).requests == 1
    assert released.read_text() == RELEASED_ANSWER and not server.requests
    assert caption.notes["settings_used"]["caption.temperature"] == caption.notes["versions"]["openai"] == ["unknown"]


def test_the_notes_name_what_each_answer_was_made_with(caption, server, monkeypatch):
    monkeypatch.setattr(service.openai, "__version__", "1.0")
    caption(span=Span(0, 20), temperature=0.2, max_tokens=500)
    monkeypatch.setattr(service.openai, "__version__", "2.0")
    caption(span=Span(0, 20), temperature=1, reasoning_effort="low")
    assert caption.notes["versions"] == {"openai": ["1.0"]}
    assert caption.notes["settings_used"] == {
        "caption.base_url": [server.url],
        "caption.temperature": [0.2],
        "caption.reasoning_effort": [None],
        "caption.max_tokens": [500],
    }
    caption(temperature=1)
    assert caption.notes["settings_used"]["caption.temperature"] == [0.2, 1]


def test_an_answer_that_the_disk_withholds_is_not_bought_again(caption, server):
    caption()
    stored = next(caption.folder.glob("store/captions/*/*/*"))
    stored.unlink()
    stored.mkdir()
    with pytest.raises(RunError, match="can't be read"):
        caption()
    assert len(server.requests) == 6
