"""The `openai` back end: each window is asked about once, ever."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import numpy as np

from motionscape.config.caption import CaptionSettings
from motionscape.core.files import write_json
from motionscape.core.layout import Layout
from motionscape.core.progress import progress
from motionscape.core.store import Store
from motionscape.records.caption_windows import CaptionWindow
from motionscape.records.proxy import Proxy
from motionscape.run.record import Run
from motionscape.stages.captions.answers import Answer, answer_path, claim, read_answer, stored_answer
from motionscape.stages.captions.request_limits import Gate
from motionscape.stages.captions.windows import CUT_OFF, UNUSABLE, Window

CHECK_RETRIES = 3
UNKNOWN = "unknown"


def settings_and_gate(layout: Layout) -> tuple[CaptionSettings, Gate]:
    """From the run's record, not the rule's parameters: a new budget or limit must not rerun any job."""
    run = Run.load(layout)
    settings = CaptionSettings.model_validate(run.config["caption"])
    return settings, Gate(layout.locks, run.id, settings.concurrency, settings.max_requests)


def check_service(settings: CaptionSettings, gate: Gate) -> None:
    """A real request about a blank picture: only that proves the key, the quota, and that the model can see."""
    from motionscape.stages.captions.service import Service

    impatient = settings.model_copy(update={"retries": min(settings.retries, CHECK_RETRIES)})
    Service(impatient, gate).ask([np.full((64, 64, 3), 128, np.uint8)] * 2)


def caption_remotely(
    proxy: Proxy, windows: Sequence[Window], settings: CaptionSettings, store: Store, gate: Gate
) -> tuple[list[CaptionWindow], dict[str, Any]]:
    """The captions, and notes on usage and on how the answers were made, whenever that was."""
    # Two copies of one video share their answers, so the second waits for the first.
    with gate.lock(proxy.info.content_hash[:20]):
        paths = {window: answer_path(store, proxy.info.content_hash, window, settings) for window in windows}
        for path in paths.values():
            claim(path, settings)
        known = {window: each for window, path in paths.items() if (each := stored_answer(path, settings.max_tokens))}
        missing = {window: path for window, path in paths.items() if window not in known}
        new, usage = _ask_all(proxy, missing, settings, gate) if missing else ({}, {})
    answers = list(map((known | new).__getitem__, windows))
    checks_validity = settings.validity is not None
    captions = [read_answer(answer, each.span, checks_validity) for answer, each in zip(answers, windows, strict=True)]
    return captions, {
        "usage": {
            "requests": 0,
            "input_tokens": 0,
            "output_tokens": 0,
            **usage,
            "reused_answers": len(paths) - len(missing),
        },
        "models": {settings.model_name: ", ".join(sorted({answer.model for answer in answers} - {""}))},
        "settings_used": {
            **{f"caption.{key}": _distinct(answers, key) for key in ("base_url", "temperature", "reasoning_effort")},
            "caption.max_tokens": list(dict.fromkeys(answer.max_tokens or UNKNOWN for answer in answers)),
        },
        "versions": {"openai": _distinct(answers, "openai_version")},
    }


def _distinct(answers: Sequence[Answer], key: str) -> list[object]:
    return list(dict.fromkeys(getattr(each.asked_with, key) if each.asked_with else UNKNOWN for each in answers))


def _ask_all(
    proxy: Proxy, paths: dict[Window, Path], settings: CaptionSettings, gate: Gate
) -> tuple[dict[Window, Answer], dict[str, int]]:
    from motionscape.stages.captions.service import Service

    service, answers = Service(settings, gate), dict[Window, Answer]()

    def ask(window: Window) -> None:
        # The slot is held until the answer is on disk, so a kill loses no more than `concurrency` of them.
        with gate.slot():
            answers[window] = answer = service.ask(list(proxy.rgb(window.frames, window.crop)))
            write_json(paths[window], Answer, answer)
        rejection = read_answer(answer, window.span, checks_validity=True).rejection
        gate.record(rejection if rejection in (CUT_OFF, UNUSABLE) else None)

    pool = ThreadPoolExecutor(settings.concurrency)
    try:
        for done in progress(as_completed([pool.submit(ask, window) for window in paths]), len(paths), "windows"):
            done.result()
    finally:
        # After a failure nothing more is sent, but what is in flight is paid for, and so is waited for.
        service.cancelled.set()
        pool.shutdown(cancel_futures=True)
    return answers, dict(service.usage)
