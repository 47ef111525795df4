"""How much was kept and dropped over a whole run, and why."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from motionscape.records.ledger import Ledger


@dataclass
class Tally:
    video_ids: list[str]
    clips: int = 0
    kept_s: float = 0.0
    dropped_s: dict[str, dict[str, float]] = field(default_factory=dict)  # by stage, then by reason
    unreadable: dict[str, str] = field(default_factory=dict)  # the cause, by source
    without_clips: dict[str, str] = field(default_factory=dict)  # the main reason, by source
    idle_edits: dict[str, str] = field(default_factory=dict)  # why it changed nothing, by row

    @property
    def total_s(self) -> float:
        return self.kept_s + sum(sum(reasons.values()) for reasons in self.dropped_s.values())

    def count(self, source: str, ledger: "Ledger", fault: str | None) -> None:
        if fault:
            self.unreadable[source] = fault
            return
        if not ledger.clips:
            self.without_clips[source] = max(ledger.rejected, key=lambda row: row["end_s"] - row["start_s"])["reason"]
        self.clips += len(ledger.clips)
        self.kept_s += sum(row["seconds"] for row in ledger.clips)
        for row in ledger.rejected:
            reasons = self.dropped_s.setdefault(row["stage"], {})
            reasons[row["reason"]] = reasons.get(row["reason"], 0) + row["end_s"] - row["start_s"]
