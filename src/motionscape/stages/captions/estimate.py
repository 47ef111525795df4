"""What captioning would cost, without sending anything."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from motionscape.config.caption import CaptionSettings
from motionscape.core.layout import VideoFiles
from motionscape.core.store import Store
from motionscape.records.proxy import Proxy
from motionscape.records.segments import Segmentation
from motionscape.stages.captions.answers import LOW_DETAIL_SIDE, answer_path, prompt_for, stored_answer
from motionscape.stages.captions.windows import Window, plan_windows

PATCH_SIDE, TOKENS_PER_PATCH = 32, 1.62  # as OpenAI's mini models bill
GPT_4O_MINI_TOKENS = 2833, 5667  # per picture, and per 512-pixel tile above low detail
SCHEMA_TOKENS, ANSWER_TOKENS = 80, 100


@dataclass
class Estimate:
    windows: int = 0
    requests: int = 0
    pictures: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    from_answers: bool = False  # the tokens follow what stored answers were billed


def planned_windows(files: VideoFiles, settings: CaptionSettings) -> tuple[str, list[Window]]:
    """A video's content hash and windows."""
    proxy, segments = Proxy(files), Segmentation.load(files.segments).segments
    return proxy.info.content_hash, plan_windows(segments, proxy.timeline, settings.window_seconds, settings.fps)


def estimate(videos: Iterable[tuple[str, Sequence[Window]]], settings: CaptionSettings, store: Store) -> Estimate:
    total, seen = Estimate(), set()
    billed = guessed = written = answers = 0
    for content_hash, windows in videos:
        for window in windows:
            total.windows += 1
            if (path := answer_path(store, content_hash, window, settings)) in seen:
                continue
            seen.add(path)
            guess = _input_tokens(window, settings)
            if not (answer := stored_answer(path, settings.max_tokens)):
                total.requests += 1
                total.pictures += len(window.frames)
                total.input_tokens += guess
            elif answer.input_tokens:
                billed, guessed = billed + answer.input_tokens, guessed + guess
                written, answers = written + answer.output_tokens, answers + 1
    total.from_answers = answers > 0
    total.input_tokens = round(total.input_tokens * (billed / guessed if answers else 1))
    total.output_tokens = round(total.requests * (written / answers if answers else ANSWER_TOKENS))
    return total


def explain(total: Estimate, settings: CaptionSettings) -> str:
    if settings.backend == "local":
        return f"{total.windows:,} windows. The local back end sends no requests and costs no money."
    basis = "as stored answers were billed" if total.from_answers else "a rough guess, without any reasoning"
    lines = [
        f"{total.windows:,} windows, of which {total.windows - total.requests:,} need no new answer.",
        f"{total.requests:,} requests to {settings.model_name}, {total.pictures:,} {settings.detail}-detail images.",
        f"About {total.input_tokens:,} input and {total.output_tokens:,} output tokens ({basis}).",
    ]
    if settings.check_first and total.requests:
        lines.append("One more request checks the key and the model.")
    if (
        settings.max_requests is not None
        and total.requests
        and total.requests + settings.check_first > settings.max_requests
    ):
        lines.append(f"A run would stop at caption.max_requests, which is {settings.max_requests:,}.")
    return "\n  ".join(lines)


def _input_tokens(window: Window, settings: CaptionSettings) -> int:
    size, is_low = window.crop.size, settings.detail == "low"
    if settings.model_name.startswith("gpt-4o-mini"):
        tiles = 0 if is_low else math.prod(math.ceil(side / LOW_DETAIL_SIDE) for side in size)
        per_picture: float = GPT_4O_MINI_TOKENS[0] + GPT_4O_MINI_TOKENS[1] * tiles
    else:
        scale = min(1, LOW_DETAIL_SIDE / max(size)) if is_low else 1
        per_picture = TOKENS_PER_PATCH * math.prod(math.ceil(side * scale / PATCH_SIDE) for side in size)
    return round(len(prompt_for(settings)) / 4 + SCHEMA_TOKENS + len(window.frames) * per_picture)
