"""What the captions stage records for each few seconds of video, and how that becomes the caption of any range."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import pyarrow as pa

from motionscape.core.files import read_json, write_json
from motionscape.records.columns import Column
from motionscape.timeline import TIME_SLACK_S, Rejection, Span, Timeline

Weather = Literal["sunny", "overcast", "rainy", "snowy", "foggy", "night", "indoor", "unknown"]
WEATHERS: tuple[Weather, ...] = get_args(Weather)

MODEL, USER = "model", "user"
LEAST_USER_S = 0.5  # less of a user's caption than this is the spill of a moved boundary
MOST_SCENES = 3
NEW_SCENE_GAIN = 0.08  # a further scene is told if it brings the caption this much closer to all the windows
SAME_PLACE_S = 30  # in a shorter clip, two sentences about one kind of place are taken for one scene
FILLER = re.compile(r"\b(?:an?|and|are|at|by|in|is|its|of|on|the|to|with|view|video|shows|camera|moves)\b")

_TEXTS = ("weather", "environment", "scene", "light", "motion")
_TIMED_CAPTION = pa.struct(
    [("start_s", pa.float64()), ("end_s", pa.float64()), *((t, pa.string()) for t in (*_TEXTS, "source"))]
)

COLUMNS = [
    Column("weather", pa.string(), f"The weather for most of the clip: {', '.join(WEATHERS)}"),
    Column("environment", pa.string(), "The kind of place for most of the clip, in at most five words"),
    Column(
        "caption", pa.string(), "The scene, the light and the camera's motion: the three columns of those names, joined"
    ),
    Column("caption_source", pa.string(), "`model`; `user` if it is word for word from `edits`; `mixed` if a part is"),
    Column("caption_scene", pa.string(), "What the clip shows; up to three sentences where the scene changes"),
    Column("caption_light", pa.string(), "A sentence on the light"),
    Column("caption_motion", pa.string(), "A sentence on the camera's motion"),
    Column("caption_motion_source", pa.string(), "`poses` if that sentence was measured, `model` if it is a guess"),
    Column(
        "caption_windows",
        pa.list_(_TIMED_CAPTION),
        "Each window's caption, in seconds from the clip's first frame; `motion` is the model's guess, null with poses",
    ),
]


@dataclass(frozen=True)
class CaptionWindow:
    """Windows are disjoint and tile the segments. One with a `rejection` may have no text."""

    span: Span
    weather: Weather = "unknown"
    environment: str = ""
    scene: str = ""
    light: str = ""
    motion: str = ""  # the model's guess
    rejection: str | None = None


def save_windows(path: Path, windows: list[CaptionWindow]) -> None:
    write_json(path, list[CaptionWindow], windows)


def load_windows(path: Path) -> list[CaptionWindow]:
    return read_json(path, list[CaptionWindow])


def invalid_spans(windows: Sequence[CaptionWindow]) -> list[Rejection]:
    """Neighbours rejected for the same reason are one span."""
    rejections: list[Rejection] = []
    for window in windows:
        if window.rejection:
            span, last = window.span, rejections[-1] if rejections else None
            if last and (last.span.end_frame, last.reason) == (span.start_frame, window.rejection):
                span = Span(rejections.pop().span.start_frame, span.end_frame)
            rejections.append(Rejection(span, "captions", window.rejection))
    return rejections


def caption_columns(
    windows: Sequence[CaptionWindow], span: Span, timeline: Timeline, motion_sentence: str | None
) -> dict[str, object]:
    """A value for each of COLUMNS. Without a measured `motion_sentence`, the model's guess is used, and marked so."""
    timed = [
        {"start_s": timeline.edges_s[window.span.start_frame], "end_s": timeline.edges_s[window.span.end_frame]}
        | {name: getattr(window, name) for name in _TEXTS}
        | {"source": MODEL}
        for window in windows
        if (window.scene or not window.rejection) and window.span.overlap(span)
    ]
    return _columns(timed, timeline.edges_s[span.start_frame], timeline.edges_s[span.end_frame], motion_sentence)


def sub_range_columns(
    row: Mapping[str, Any], start_s: float, end_s: float, motion_sentence: str | None
) -> dict[str, object]:
    """The same for a part of a clip, from its row alone. Times count from the clip's first frame."""
    timed = row.get("caption_windows")
    return _columns([] if timed is None else timed, start_s, end_s, motion_sentence)


def with_user_captions(row: Mapping[str, Any], captions: Sequence[tuple[float, float, str]]) -> dict[str, object]:
    """A clip's columns with the user's text in place of the model's, from each start time to each end time."""
    timed = list(row.get("caption_windows") or ())
    for start_s, end_s, text in captions:
        under = _within(timed, start_s, end_s)
        own = dict.fromkeys(_TEXTS, "") | {"start_s": start_s, "end_s": end_s, "scene": text, "source": USER}
        own["weather"] = _weather(under) if under else "unknown"
        own["environment"] = _story(under, "environment", 1)
        timed = [*_within(timed, 0, start_s), own, *_within(timed, end_s, np.inf)]
    measured = row["caption_motion"] if row.get("caption_motion_source") == "poses" else None
    return _columns(timed, 0, row["seconds"], measured)


def _within(timed: Sequence[Mapping[str, Any]], start_s: float, end_s: float) -> list[dict[str, Any]]:
    return [
        {**window, "start_s": first, "end_s": last}
        for window in timed
        if (last := min(window["end_s"], end_s)) - (first := max(window["start_s"], start_s)) > TIME_SLACK_S
    ]


def _columns(
    timed: Sequence[Mapping[str, Any]], start_s: float, end_s: float, measured: str | None
) -> dict[str, object]:
    inside = [
        {**window, "start_s": float(window["start_s"] - start_s), "end_s": float(window["end_s"] - start_s)}
        | ({"motion": None} if measured else {})
        for window in _within(timed, start_s, end_s)
    ]
    own = [window for window in inside if window.get("source") == USER]
    is_theirs = bool(own) and sum(map(_seconds, own)) >= (end_s - start_s) / 2 - TIME_SLACK_S
    own = [window for window in own if _seconds(window) >= LEAST_USER_S] or own * is_theirs
    guessed = [] if is_theirs else [window for window in inside if window.get("source") != USER]
    if not (own or guessed):
        return dict.fromkeys(column.name for column in COLUMNS)
    weather = _weather(inside)
    scene = " ".join(filter(None, dict.fromkeys([_story(guessed, "scene", MOST_SCENES), *(w["scene"] for w in own)])))
    light = _story([window for window in guessed if window["weather"] == weather], "light", 1)
    motion = measured or _story(guessed, "motion", 1) or None
    return {
        "weather": weather,
        "environment": _story(inside, "environment", 1),
        "caption": scene if is_theirs else " ".join(filter(None, (scene, light, motion))),
        "caption_source": USER if is_theirs else "mixed" if own else MODEL,
        "caption_scene": scene,
        "caption_light": light,
        "caption_motion": motion,
        "caption_motion_source": motion and ("poses" if measured else "model"),
        "caption_windows": inside,
    }


def _seconds(window: Mapping[str, Any]) -> float:
    return window["end_s"] - window["start_s"]


def _weather(timed: Sequence[Mapping[str, Any]]) -> str:
    return _commonest([window for window in timed if window["weather"] != "unknown"] or timed, "weather")


def _commonest(timed: Sequence[Mapping[str, Any]], name: str) -> str:
    seconds: Counter[str] = Counter()
    for window in timed:
        seconds[window[name]] += round(1000 * _seconds(window))
    return seconds.most_common(1)[0][0]


def _story(timed: Sequence[Mapping[str, Any]], name: str, most: int) -> str:
    """The few texts whose words best stand for all the windows, in the order in which they happen."""
    timed = [window for window in timed if window[name]]
    if not timed:
        return ""
    seconds = np.array(list(map(_seconds, timed)))
    places = np.array([window["environment"] for window in timed])
    words = [set(re.findall(r"\w+", FILLER.sub("", window[name].lower()))) for window in timed]
    likeness = np.array([[2 * len(a & b) / (len(a) + len(b)) if a | b else 1.0 for b in words] for a in words])
    chosen: list[int] = []
    told = np.zeros(len(timed))
    while len(chosen) < most:
        gains = (np.maximum(likeness - told, 0) @ seconds / seconds.sum()).round(6)
        if chosen:
            gains[told > 0.5] = 0  # the same thing in other words
            gains[np.isin(places, places[chosen]) & (seconds.sum() < SAME_PLACE_S)] = 0
            if gains.max() < NEW_SCENE_GAIN:
                break
        chosen.append(int(gains.argmax()))
        told = np.maximum(told, likeness[chosen[-1]])
    first, *later = (timed[index][name] for index in sorted(chosen))
    openings = ("Later", "Finally")
    return " ".join([first, *(f"{word}, {_mid_sentence(text)}" for word, text in zip(openings, later, strict=False))])


def _mid_sentence(text: str) -> str:
    return text if text[1:2].isupper() else text[0].lower() + text[1:]
