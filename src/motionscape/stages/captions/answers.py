"""What a service is asked, how its answers are kept, and how they are checked.

Answers were paid for. Every release must find and read those of all earlier ones, so leave `answer_path`'s keys and
the prompt's words as they are, and give any new field of `Answer` a default.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, TypeAdapter, ValidationError

from motionscape.config.caption import DRONE_FLIGHT, OPENAI_URL, CaptionSettings
from motionscape.core.errors import RunError
from motionscape.core.files import atomic
from motionscape.core.store import CAPTIONS, Store
from motionscape.records.caption_windows import WEATHERS, CaptionWindow, Weather
from motionscape.stages.captions.phrases import short_name
from motionscape.stages.captions.windows import CUT_OFF, NOT_VALID, REFUSED, UNUSABLE, Window
from motionscape.timeline import Span

PROMPT = """\
These frames are from one shot of a video, in order. Describe only what is visible, and name no place or person.
Answer with one JSON object that has these keys:
"scene": one sentence on what the frames show, with nothing about the camera or its motion.
"light": one short sentence on the light.
"motion": one short sentence on how the camera moves.
"environment": the kind of place, in at most five words.
"weather": one of sunny, overcast, rainy, snowy, foggy, night, indoor, unknown.
"valid": true if the frames show {validity}; otherwise false.
"""
_PROPERTIES = {name: {"type": "string"} for name in ("scene", "light", "motion", "environment")} | {
    "weather": {"type": "string", "enum": list(WEATHERS)},
    "valid": {"type": "boolean"},
}
SCHEMA = {"type": "object", "properties": _PROPERTIES, "required": list(_PROPERTIES), "additionalProperties": False}

CLAIM_SUFFIX = ".server"
LOW_DETAIL_SIDE = 512
LONGEST_TEXT = 600
APOLOGY = re.compile(r"(?:sorry|i['’]m (?:sorry|unable|not able)|i (?:am (?:sorry|unable)|can['’]?t|cannot))\b", re.I)
_MOVES = r"(?:camera|drone) (?:\w+ly |is )?(?:mov|pan|tilt|fl[iy]|glid|zoom|ris|ascend|descend)"
_PAST = "(?:over|above|across|along|through|towards?|past|around)"
CAMERA_MOVES = re.compile(rf"\b{_MOVES}", re.I)
# How the words on the camera come out of a sentence that also says what it sees.
CAMERA_CLAUSES = {
    rf"^(?:As|While) the {_MOVES}[^,.]*, ": "",
    rf",? (?:as|while) the {_MOVES}[^.]*": "",
    rf"^The {_MOVES}[^.]*? {_PAST} (?=(?:an?|the) )": "The video shows ",
}


@dataclass(frozen=True)
class AskedWith:
    """What may shape an answer, but is no reason to pay for another when it changes."""

    base_url: str | None
    temperature: float | None
    reasoning_effort: str | None
    openai_version: str


@dataclass(frozen=True)
class Answer:
    """As it arrived. It is checked each time it is read, so that a better check costs no request."""

    content: str
    refusal: str = ""
    finish_reason: str = "stop"
    model: str = ""  # as the service names it, often with a date
    max_tokens: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    asked_with: AskedWith | None = None  # the first release recorded none


_ANSWER = TypeAdapter(Answer)


def prompt_for(settings: CaptionSettings) -> str:
    # With the check off the usual question is still asked, so that turning it off or on costs nothing.
    return PROMPT.format(validity=settings.validity or DRONE_FLIGHT) + settings.instructions


def answer_path(store: Store, content_hash: str, window: Window, settings: CaptionSettings) -> Path:
    """The key without a server is OpenAI's, unless an answer of the first release lies there: see `claim`."""
    key = window.frames, prompt_for(settings), settings.model_name, settings.detail
    path = store.path(CAPTIONS, content_hash, key, ".json")
    owner = _claimant(path) or (settings.server if _is_of_unknown_server(path) else OPENAI_URL)
    return path if owner == settings.server else store.path(CAPTIONS, content_hash, (*key, settings.server), ".json")


def claim(path: Path, settings: CaptionSettings) -> None:
    """The first release didn't record who gave an answer. It goes to the first server that would be asked again."""
    if _is_of_unknown_server(path) and not _claimant(path):
        with atomic(path.with_suffix(CLAIM_SUFFIX)) as partial:
            partial.write_text(settings.server, encoding="utf-8")


def stored_answer(path: Path, max_tokens: int = 0) -> Answer | None:
    """None if the window has to be asked about: its answer is missing, damaged, or cut off below `max_tokens`."""
    try:
        answer = _ANSWER.validate_json(_read(path))
    except ValidationError:
        return None
    return None if answer.finish_reason == "length" and answer.max_tokens < max_tokens else answer


def _is_of_unknown_server(path: Path) -> bool:
    return (answer := stored_answer(path)) is not None and answer.asked_with is None


def _claimant(path: Path) -> str:
    return _read(path.with_suffix(CLAIM_SUFFIX)).decode(errors="replace").strip("\0")


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise RunError(f"The stored answer {path} can't be read: {error.strerror}. It is not asked again.") from error


def read_answer(answer: Answer, span: Span, checks_validity: bool) -> CaptionWindow:
    if answer.refusal or answer.finish_reason == "content_filter" or APOLOGY.match(answer.content):
        return CaptionWindow(span, rejection=REFUSED)
    if answer.finish_reason == "length":
        return CaptionWindow(span, rejection=CUT_OFF)
    # Servers that ignore the schema often put a code fence around the object.
    text = re.sub(r"^\s*```(?:json)?|```\s*$", "", answer.content)
    rejection = None
    try:
        rejection = NOT_VALID if not _Verdict.model_validate_json(text).valid and checks_validity else None
        caption = _Caption.model_validate_json(text)
    except ValidationError:
        return CaptionWindow(span, rejection=rejection or UNUSABLE)
    if APOLOGY.match(caption.scene):
        return CaptionWindow(span, rejection=rejection or REFUSED)
    # A rejected window keeps its text, for the user may overrule the rejection.
    scene, light = _without_camera_motion(caption.scene), _without_camera_motion(caption.light)
    return CaptionWindow(span, caption.weather, caption.environment, scene, light, caption.motion, rejection)


def _words(text: str) -> str:
    text = " ".join(text.split())
    if not re.search(r"[^\W\d]{2}", text) or len(text) > LONGEST_TEXT or not text.isprintable():
        raise ValueError("not a short text")
    return text


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:] + ("" if text[-1] in ".!?。" else ".")


def _without_camera_motion(text: str) -> str:
    """A guess that slipped into another field could contradict the measured motion."""
    for clause, stand_in in CAMERA_CLAUSES.items():
        text = re.sub(clause, stand_in, text) or text
    sentences = [each for each in re.split(r"(?<=[.!?]) ", text) if not CAMERA_MOVES.search(each)]
    return _sentence(" ".join(sentences) or text)


_Sentence = Annotated[str, AfterValidator(_words), AfterValidator(_sentence)]


class _Verdict(BaseModel):
    valid: bool


class _Caption(BaseModel):
    scene: _Sentence
    light: _Sentence
    motion: _Sentence
    environment: Annotated[str, AfterValidator(short_name), AfterValidator(_words)]
    weather: Annotated[Weather, BeforeValidator(lambda word: str(word).strip().lower())]
