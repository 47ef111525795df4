"""The `openai` back end in the real workflow, with several jobs at once."""

import json
import os
import shutil
import signal
import threading
import time
from collections import Counter

import pytest
from support import numbered
from support.chat_server import answer, error
from support.workflow import LIGHT, Workflow

from motionscape.config.caption import CaptionSettings
from motionscape.render.flight import Flight
from motionscape.stages.captions.weights import fetch_caption_weights


def workflow(folder, url, **caption):
    config = LIGHT | {"flow": {"enabled": False}, "caption": {"backend": "openai", "base_url": url, **caption}}
    return Workflow(folder / "out", folder / "videos", config)


@pytest.fixture
def two_videos(tmp_path):
    """Twelve one-second windows in all."""
    (tmp_path / "videos").mkdir()
    for scene, name in enumerate("ab"):
        numbered.write(tmp_path / "videos" / f"{name}.mp4", numbered.pictures(30, scene=scene), fps=5)
    return tmp_path


def test_a_bad_key_stops_the_run_before_any_job(two_videos, server, key):
    server.script = lambda _: error(401, "invalid_api_key", f"Incorrect API key provided: {key}")
    run = workflow(two_videos, server.url, key_variable="OPENAI_API_KEY")
    printed = run.run(fails=True)
    assert "refused the key" in printed and key not in printed
    assert len(server.requests) == 1 and not list(run.output.glob("work/videos/*/*"))


def test_estimated_killed_halfway_and_rerun(two_videos, server, key):
    run = workflow(two_videos, server.url, key_variable="OPENAI_API_KEY", concurrency=3, window_seconds=1)
    printed = run.run("caption_estimate")
    assert "12 requests to gpt-5.4-mini" in printed and not server.requests

    released = threading.Event()
    server.script = lambda number: (number <= 4 or released.wait(120)) and answer()  # the check, and four answers
    process = run.start()
    while server.in_flight < 3 or len(list(run.output.glob("work/locks/captions/" + "?" * 20 + ".lock"))) < 2:
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.05)
    time.sleep(1.5)  # time for the second job to break the limit
    os.killpg(process.pid, signal.SIGKILL)
    printed += process.communicate()[0]
    assert (len(server.requests), server.most_in_flight) == (8, 3)
    released.set()
    check, in_flight = server.questions[0], server.questions[5:]

    printed += run.run()
    assert {question for question, times in Counter(server.questions).items() if times > 1} == {check, *in_flight}
    assert len(server.requests) == 2 + 12 + 3
    assert "9 requests, 6,300 input tokens, 540 output tokens, 4 reused answers" in printed
    assert [(clip["caption"], clip["caption_motion_source"]) for clip in run.clips] == 2 * [
        ("Fields lie around a lake. The light is bright. The camera glides ahead.", "model")
    ]
    files = [path for path in two_videos.rglob("*") if path.is_file()]
    assert key not in printed and not [path for path in files if key.encode() in path.read_bytes()]
    assert "captions:a" not in run.plan(caption=run.config["caption"] | {"max_requests": 5, "concurrency": 1})

    run.run(caption=run.config["caption"] | {"temperature": 0.7})
    provenance = json.loads((run.output / "dataset" / ".provenance.json").read_bytes())
    assert provenance["settings"]["caption"]["temperature"] is None and len(server.requests) == 17


@pytest.mark.slow
def test_with_llama_cpp(tmp_path):
    if not (program := shutil.which("llama-server")):
        pytest.skip("llama-server is not on the PATH; conda-forge's llama.cpp has it")
    from support.llama_server import llama_server

    (tmp_path / "videos").mkdir()
    Flight(seed=1, fps=10).write(tmp_path / "videos" / "flight.mp4")
    with llama_server(program, fetch_caption_weights(CaptionSettings()).path, tmp_path) as url:
        run = workflow(tmp_path, url, model="smolvlm2", fps=0.6, temperature=0, max_tokens=300)
        printed = run.run()
    assert "2 requests" in printed
    (clip,) = run.clips
    print(clip["weather"], "|", clip["environment"], "|", clip["caption"])
    assert len(clip["caption_scene"].split()) > 1 and len(clip["environment"].split()) <= 5
