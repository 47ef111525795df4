"""One request to an OpenAI-compatible service: its retries, and its errors in plain words that never hold the key."""

import base64
import io
import logging
import os
import random
import re
import threading
from collections import Counter
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import openai
from PIL import Image as Pillow

from motionscape.config.caption import OPENAI_KEY_VARIABLE, OPENAI_URL, CaptionSettings
from motionscape.core.arrays import Image
from motionscape.core.errors import RunError
from motionscape.stages.captions.answers import LOW_DETAIL_SIDE, SCHEMA, Answer, AskedWith, prompt_for
from motionscape.stages.captions.request_limits import KEPT, Gate

FIRST_WAIT_S, LONGEST_WAIT_S, LONGEST_ASKED_WAIT_S = 0.5, 60.0, 600.0
SHORTEST_SECRET = 8  # local servers take placeholders such as "x", which must not be cut out of captions
NO_MONEY = re.compile("insufficient_quota|credit_balance|spend_limit|billing")
NOT_ALLOWED_TO_LOOK = re.compile("content_policy|content_filter|invalid_prompt")
NO_SUCH_MODEL = re.compile("model_not_found|model_deprecated|model_decommissioned")

log = logging.getLogger(__name__)


class Service:
    def __init__(self, settings: CaptionSettings, gate: Gate) -> None:
        self.settings, self.gate = settings, gate
        self.usage: Counter[str] = Counter()
        self.cancelled = threading.Event()
        self._host = urlsplit(settings.address).netloc
        self._counting = threading.Lock()
        self._asked_with = AskedWith(
            settings.base_url, settings.temperature, settings.reasoning_effort, openai.__version__
        )
        if not settings.base_url and (os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).rstrip("/") != OPENAI_URL:
            raise RunError(
                "OPENAI_BASE_URL is set, but only caption.base_url chooses the service. "
                f"Set that to the address that you mean, which for OpenAI is {OPENAI_URL}."
            )
        self._key_variable = settings.key_variable or (OPENAI_KEY_VARIABLE if settings.is_openai else None)
        self._key = os.environ.get(self._key_variable, "").strip() if self._key_variable else ""
        if not self._key and settings.is_openai:
            raise RunError(f"Captions from OpenAI need a key in the environment variable {self._key_variable}.")
        if not re.fullmatch("[!-~]*", self._key):
            raise RunError(f"{self._key_variable} holds a space or another character that no key has.")
        # The client's own retries would repeat a request that an empty quota refused, and pass the budget by.
        self._client = openai.OpenAI(
            api_key=self._key or "none", base_url=settings.address, max_retries=0, timeout=settings.timeout_seconds
        )
        self._headers = {} if settings.is_openai else _without_openai_account(self._key)

    def ask(self, frames: Sequence[Image]) -> Answer:
        request, wait_s, cause = self._request(frames), 0.0, ""
        for attempt in range(self.settings.retries + 1):
            if self.cancelled.wait(wait_s):
                raise RunError("The request was cancelled.")
            self.gate.spend()
            self._count(requests=1)
            wait_s = min(FIRST_WAIT_S * 2 ** min(attempt, 10), LONGEST_WAIT_S) * random.uniform(0.75, 1.25)
            try:
                return self._answer(self._client.chat.completions.create(**request, extra_headers=self._headers))
            except openai.APIStatusError as error:
                if NOT_ALLOWED_TO_LOOK.search(f"{error.code} {error.type}"):
                    return Answer(
                        "", refusal=self._said(error), max_tokens=self.settings.max_tokens, asked_with=self._asked_with
                    )
                if fatal := self._fatal_cause(error):
                    self.gate.stop(fatal)
                cause, wait_s = self._said(error), max(wait_s, _asked_wait_s(error.response.headers))
            except openai.APIConnectionError as error:
                cause = self._hidden(f"{error} {error.__cause__ or ''}".strip())
            except (ValueError, TypeError, AttributeError, IndexError):
                cause = "its reply is not a chat completion; check caption.base_url"
            log.warning("Attempt %d failed: %s", attempt + 1, cause)
        raise RunError(f"The caption service at {self._host} gave no answer: {cause.rstrip('.')}. {KEPT}")

    def _request(self, frames: Sequence[Image]) -> dict[str, Any]:
        settings = self.settings
        images = [{"url": _data_url(frame, settings.detail), "detail": settings.detail} for frame in frames]
        content = [{"type": "image_url", "image_url": image} for image in images]
        optional = {"temperature": settings.temperature, "reasoning_effort": settings.reasoning_effort}
        return {
            "model": settings.model_name,
            "messages": [{"role": "user", "content": [*content, {"type": "text", "text": prompt_for(settings)}]}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "caption", "strict": True, "schema": SCHEMA},
            },
            "max_completion_tokens": settings.max_tokens,
        } | {name: value for name, value in optional.items() if value is not None}

    def _answer(self, completion: Any) -> Answer:
        choice = completion.choices[0]
        tokens_in, tokens_out = (
            getattr(completion.usage, name, 0) or 0 for name in ("prompt_tokens", "completion_tokens")
        )
        self._count(input_tokens=tokens_in, output_tokens=tokens_out)
        with self.gate.spending() as spending:
            spending.input_tokens += tokens_in
            spending.output_tokens += tokens_out
        texts = choice.message.content, choice.message.refusal, choice.finish_reason, completion.model
        content, refusal, finish_reason, model = (self._hidden(str(text or "")) for text in texts)
        return Answer(
            content, refusal, finish_reason, model, self.settings.max_tokens, tokens_in, tokens_out, self._asked_with
        )

    def _fatal_cause(self, error: openai.APIStatusError) -> str | None:
        """None for an error that may pass."""
        status, kind, settings = error.status_code, f"{error.code} {error.type}", self.settings
        if status == 402 or NO_MONEY.search(kind):
            return f"The caption service's quota or credit is used up ({self._said(error)}). {KEPT}"
        if status == 401 and not self._key_variable:
            return (
                "The caption service needs a key. Name the environment variable that holds it in caption.key_variable."
            )
        if status == 401:
            # Its own message quotes part of the key.
            state = "refused the key in" if self._key else "needs a key in"
            return f"The caption service {state} the environment variable {self._key_variable}."
        if status in (404, 410) or NO_SUCH_MODEL.search(kind):
            return (
                f"The service at {self._host} has no model {settings.model_name}: it is unknown, retired or "
                f"closed to this key. Set caption.model to a vision model that it offers ({self._said(error)})."
            )
        if status in (408, 409, 429) or status >= 500:
            return None
        return f"The caption service rejected a request to {settings.model_name} ({self._said(error)})."

    def _said(self, error: openai.APIStatusError) -> str:
        message = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        text = re.sub(r"\bsk-\S+", "[key]", self._hidden(str(message or "")))
        return f"HTTP {error.status_code}: {' '.join(text.split())[:300]}"

    def _hidden(self, text: str) -> str:
        text = text.encode(errors="replace").decode()  # JSON can carry half a character, and a file can't
        return text.replace(self._key, "[key]") if len(self._key) >= SHORTEST_SECRET else text

    def _count(self, **counts: int) -> None:
        with self._counting:
            self.usage.update(counts)


def _without_openai_account(key: str) -> dict[str, str | openai.Omit]:
    """Takes back the headers that the client fills from its own environment variables."""
    custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
    names = ["OpenAI-Organization", "OpenAI-Project", *(name for name in custom if name.lower() != "authorization")]
    return {**dict.fromkeys(filter(None, names), openai.omit), "Authorization": f"Bearer {key or 'none'}"}


def _data_url(frame: Image, detail: str) -> str:
    picture, jpeg = Pillow.fromarray(frame), io.BytesIO()
    if detail == "low":
        picture.thumbnail((LOW_DETAIL_SIDE, LOW_DETAIL_SIDE))
    picture.save(jpeg, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"


def _asked_wait_s(headers: Any) -> float:
    for name, unit_s in (("retry-after-ms", 1e-3), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return min(float(headers[name]) * unit_s, LONGEST_ASKED_WAIT_S)
    return 0.0
