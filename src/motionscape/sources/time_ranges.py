"""The part of a video that a row of a sheet means, under whichever headers it is given."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d{1,2})?"
ROLES = {
    "start": ("start", "begin", "in", "from", "first"),
    "end": ("end", "stop", "finish", "out", "to", "until", "last"),
    "duration": ("duration", "dur", "length"),
}
UNITS = {
    "s": "s|secs?|seconds?|(?:h+_?)?m+(?:_s|_?ss)(?:_(?:ms|mmm|fff))?|hms|min_sec",
    "ms": "ms|msec|millis|milliseconds",
    "min": "mins?|minutes?",
    "frames": "frames?(?:_(?:index|idx|number|no))?",
}
SECONDS_PER_UNIT = {"s": 1, "ms": 0.001, "min": 60}
HEADER = re.compile(
    r"(?:(?:clip|segment|trim|cut|source|src)_?)?(?:(?P<prefix>frame|time|timecode|tc|t)_?)?"
    rf"(?P<word>{'|'.join(word for words in ROLES.values() for word in words)})"
    r"(?:_?(?P<suffix>time|timestamp|timecode|tc|point|at|offset))?"
    rf"(?:_?(?:in_)?(?P<unit>{'|'.join(UNITS.values())}))?"
)
# These words also head columns of places, names and distances, so their cells decide.
EVERYDAY_WORDS = ("begin", "finish", "in", "out", "from", "to", "until", "length")
LIKE_A_TIME = re.compile(r"[-+]?[.,]?\d[\d\s:;.,'\"hms]*(?:secs?|seconds?|mins?|minutes?|f|frames?|[ap]m)?", re.I)
FRAME_COUNTS = ("frames", "num_frames", "n_frames", "frame_count")
RENAME = "If it is not a time in the video, give the column another header."


@dataclass(frozen=True)
class TimeRange:
    """In seconds from the first frame, or in frames from 0. Ends are exclusive, and the default is the whole video."""

    start_s: float = 0.0
    end_s: float | None = None
    start_frame: int = 0
    end_frame: int | None = None

    def frames(self, time_s: Sequence[float]) -> tuple[int, int]:
        """The start frame and the exclusive end frame, given each frame's time. They are equal if it holds no frame."""
        first_s, end_s = self._edges_s()
        start = min(max(bisect_left(time_s, first_s), self.start_frame), len(time_s))
        end = bisect_left(time_s, end_s)
        return start, max(start, end if self.end_frame is None else min(end, self.end_frame))

    def contains(self, frame: int, time_s: float) -> bool:
        first_s, end_s = self._edges_s()
        return first_s <= time_s < end_s and self.start_frame <= frame < (self.end_frame or math.inf)

    def _edges_s(self) -> tuple[float, float]:
        from motionscape.timeline import TIME_SLACK_S  # which loads NumPy, and planning a run must not

        return self.start_s - TIME_SLACK_S, (self.end_s or math.inf) - TIME_SLACK_S


@dataclass(frozen=True)
class _Cell:
    header: str
    text: str
    word: str
    unit: str | None  # None if the header names none
    is_certain: bool  # that the column is part of a range, whatever it holds

    @property
    def role(self) -> str:
        return next(role for role, words in ROLES.items() if self.word in words)

    @property
    def value(self) -> float:
        if self.unit != "frames":
            return _seconds(self.header, self.text, self.unit or "s")
        # Not 1.000 or 1,000, in which the mark may part thousands.
        is_number = re.fullmatch(r"\d+(?:[.,]0{1,2}|(?:[.,]\d+)?[eE]\+?\d{1,2})?", self.text)
        if not is_number or not (frames := float(self.text.replace(",", "."))).is_integer():
            raise ValueError(f"{self} is not a whole number of frames. Write digits only, as in 1200.")
        return frames + (self.word == "last")

    def __str__(self) -> str:
        return f"{self.header} ({self.text})"


def pop_range(cells: dict[str, str]) -> TimeRange:
    """Takes the range's cells out of a row. Raises ValueError if they are unreadable, ambiguous or contradictory."""
    found = list(_range_cells(cells))
    times = [cell for cell in found if cell.is_certain or LIKE_A_TIME.fullmatch(cell.text)]
    roles = {cell.role for cell in times}
    for cell in found:
        if cell not in times and cell.role not in roles and any(not each.is_certain for each in times):
            raise ValueError(f"{times[0]} looks like a time, but {cell} does not. {RENAME}")
    if [cell.header for cell in times] == ["length"]:
        raise ValueError(f"{times[0]} may be how much to use or how long the video is. Head it duration, or otherwise.")
    in_frames = [cell for cell in times if cell.unit == "frames"]
    if in_frames and (other := next((cell for cell in times if cell not in in_frames), None)):
        raise ValueError(f"{in_frames[0]} counts frames, but {other} is a time. Give the range in one way only.")
    start, end = _edges(times)
    for cell in times:
        cells.pop(cell.header, None)
    return TimeRange(0.0, None, int(start), None if end is None else int(end)) if in_frames else TimeRange(start, end)


def _range_cells(cells: dict[str, str]) -> Iterator[_Cell]:
    found = []
    for header, text in cells.items():
        if header in ("range", "time_range", "frame_range"):
            edges = re.split(r"\s*(?:[-\u2013]|\.\.|\bto\b)\s*", text)
            if len(edges) == 2 and (header != "range" or ":" in text):
                unit = "frames" if header == "frame_range" else None
                found += [_Cell(header, edges[0], "start", unit, True), _Cell(header, edges[1], "end", unit, True)]
            elif header != "range":
                raise ValueError(f"{header} is {text!r}. Write a start and an end with a dash between them.")
        elif match := HEADER.fullmatch(header):
            named = "frame" if match["prefix"] == "frame" else match["unit"] or ""
            unit = next((unit for unit, pattern in UNITS.items() if re.fullmatch(pattern, named)), None)
            is_certain = bool(match["word"] not in EVERYDAY_WORDS or unit or match["prefix"])
            if unit == "frames" or match["word"] not in ("first", "last"):
                found.append(_Cell(header, text, match["word"], unit, is_certain))
    yield from found
    # Beside anything but a lone first frame, such a column tells how long the video is.
    if [(cell.role, cell.unit) for cell in found] == [("start", "frames")]:
        yield from (_Cell(name, cells[name], "duration", "frames", True) for name in FRAME_COUNTS if name in cells)


def _edges(times: list[_Cell]) -> tuple[float, float | None]:
    by_role: dict[str, _Cell] = {}
    for cell in times:
        if abs((first := by_role.setdefault(cell.role, cell)).value - cell.value) > 1e-6:
            raise ValueError(f"{first} and {cell} contradict each other.")
    start, end, duration = (by_role[role].value if role in by_role else None for role in ROLES)
    if duration is not None:
        if not duration:
            raise ValueError(f"{by_role['duration']} leaves nothing of the video.")
        if end is None:
            end = round((start or 0) + duration, 6)
        elif start is None and duration <= end:
            start = round(end - duration, 6)
        elif abs((start or 0) + duration - end) > 0.02:  # each may be rounded to hundredths
            raise ValueError(f"{', '.join(map(str, by_role.values()))} contradict each other. Leave one out.")
    if end is not None and end <= (start or 0):
        raise ValueError(f"{by_role['end']} is not after {by_role.get('start', 'the start')}.")
    return start or 0.0, end


def _seconds(column: str, text: str, unit: str) -> float:
    match = re.fullmatch(rf"(?:(?:(\d+):)?(\d+):)?({NUMBER})\s*(s|secs?|seconds?)?", text)
    if match:
        hours, minutes, last = int(match[1] or 0), int(match[2] or 0), float(decimal(column, match[3], match[2]))
        if not match[2]:
            return last if match[4] else last * SECONDS_PER_UNIT[unit]
        if last < 60 and not (match[1] and minutes >= 60):
            return hours * 3600 + minutes * 60 + last
    raise ValueError(f"{column} is {text!r}. Write seconds (83.5), minutes (1:23) or hours (0:01:23). {RENAME}")


def decimal(column: str, text: str, within_clock_time: str | None = None) -> str:
    """With a decimal point for a decimal comma, unless the comma may part thousands."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) and not within_clock_time:
        raise ValueError(f"{column} is {text!r}, which may be {text.replace(',', '')} or {text.replace(',', '.')}.")
    return text.replace(",", ".")
