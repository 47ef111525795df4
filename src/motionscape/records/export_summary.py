"""What went into one export and what was left out, for the terminal and the report."""

from collections.abc import Sequence
from dataclasses import dataclass, field

SUMMARY_FILE = "summary.json"


@dataclass
class ExportSummary:
    filter: str | None
    filtered_out: int  # clips
    clips: int = 0
    seconds: float = 0.0
    windows: dict[str, int] = field(default_factory=dict)  # by split
    unusable: dict[str, int] = field(default_factory=dict)  # clips, by reason

    def count(self, split: str, window_seconds: Sequence[float], reason_if_none: str) -> None:
        if window_seconds:
            self.clips += 1
            self.seconds += sum(window_seconds)
            self.windows[split] = self.windows.get(split, 0) + len(window_seconds)
        else:
            self.unusable[reason_if_none] = self.unusable.get(reason_if_none, 0) + 1

    def __str__(self) -> str:
        left_out = {"filtered out": self.filtered_out} | self.unusable
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in left_out.items() if count)
        said = f"windows: {sum(self.windows.values()):,}, from clips: {self.clips:,}"
        return f"{said}. Clips left out, {reasons}." if reasons else f"{said}."
