"""One sentence on what the camera does, made only of what was measured."""

from collections.abc import Sequence

from motionscape.cameras import Trajectory
from motionscape.motion.labels import Label, timed_labels
from motionscape.motion.rates import measure_rates

MOST_EVENTS = 4
THROUGHOUT = 0.75  # of the range
SLOW, FAST = 0.02, 0.5  # scene depths a second
SHARP_TURN = 60.0  # degrees a second
FULL_TURN = 330.0

# Each label's verb, its -ing form and what follows them, in the order in which they are named.
WORDS = {
    "hover": ("hovers", "hovering", ""),
    "forward": ("moves", "moving", "forward"),
    "backward": ("moves", "moving", "backward"),
    "right": ("moves", "moving", "to the right"),
    "left": ("moves", "moving", "to the left"),
    "orbit_right": ("orbits", "orbiting", "to the right"),
    "orbit_left": ("orbits", "orbiting", "to the left"),
    "climb": ("climbs", "climbing", ""),
    "descend": ("descends", "descending", ""),
    "picture_up": ("moves", "moving", "toward the top of the frame"),
    "picture_down": ("moves", "moving", "toward the bottom of the frame"),
    "yaw_right": ("turns", "turning", "right"),
    "yaw_left": ("turns", "turning", "left"),
    "pitch_up": ("tilts", "tilting", "up"),
    "pitch_down": ("tilts", "tilting", "down"),
    "roll_right": ("rolls", "rolling", "clockwise"),
    "roll_left": ("rolls", "rolling", "counterclockwise"),
    "zoom_in": ("zooms", "zooming", "in"),
    "zoom_out": ("zooms", "zooming", "out"),
    "speed_up": ("speeds", "speeding", "up"),
    "slow_down": ("slows", "slowing", "down"),
}
TRAVEL = ("forward", "backward", "right", "left", "climb", "descend", "picture_up", "picture_down")
TURNS = ("yaw_right", "yaw_left", "pitch_up", "pitch_down", "roll_right", "roll_left")


def motion_sentence(trajectory: Trajectory) -> str:
    """For instance "The camera moves forward, turning left, then rolling clockwise."; empty for a single frame."""
    return describe(timed_labels(measure_rates(trajectory)), _seconds(trajectory)) if _seconds(trajectory) else ""


def describe(labels: Sequence[Label], seconds: float) -> str:
    steady, phases = choose_statements(labels, seconds)
    events = ", then ".join(_listed(phase, as_participles=bool(steady)) for phase in phases)
    clauses = [clause for clause in (_listed(steady, as_participles=False), events) if clause]
    return f"The camera {', '.join(clauses) or 'drifts with no steady direction'}."


def choose_statements(labels: Sequence[Label], seconds: float) -> tuple[list[Label], list[list[Label]]]:
    """What holds nearly throughout, and the largest of the other events, in groups that follow one another."""
    steady, events = [], []
    for name in WORDS:
        stretches = [label for label in labels if label.name == name]
        if (lasting := sum(label.seconds for label in stretches)) >= THROUGHOUT * seconds:
            steady.append(Label(name, 0.0, lasting, sum(label.amount for label in stretches)))
        else:
            events += stretches
    events = sorted(events, key=lambda label: -_weight(label, seconds))[:MOST_EVENTS]
    phases: list[list[Label]] = []
    for event in sorted(events, key=lambda label: label.start_s):
        if _weight(event, seconds) < 0.1 or (phases and event.name in [label.name for label in phases[-1]]):
            continue
        if phases and all(_together(event, other) for other in phases[-1]):
            phases[-1].append(event)
        else:
            phases.append([event])
    return steady, phases


def _seconds(trajectory: Trajectory) -> float:
    return float(trajectory.time_s[-1] - trajectory.time_s[0])


def _weight(label: Label, seconds: float) -> float:
    """Its share of the time. A turn counts by its angle, since a quick roll is what a viewer remembers."""
    return label.amount / 90 if label.name in TURNS else label.seconds / seconds


def _together(one: Label, other: Label) -> bool:
    return min(one.end_s, other.end_s) - max(one.start_s, other.start_s) > min(one.seconds, other.seconds) / 2


def _listed(labels: Sequence[Label], as_participles: bool) -> str:
    phrases: list[str] = []
    last_verb = ""
    for label in sorted(labels, key=lambda label: list(WORDS).index(label.name)):
        verb, participle, rest = WORDS[label.name]
        if verb == last_verb:
            phrases[-1] += f" and {rest}"
        else:
            before, after = _manner(label, leads=not phrases)
            phrases.append(" ".join(filter(None, (participle if as_participles else verb, before, rest, after))))
        last_verb = verb
    if len(phrases) == 2 and " and " in phrases[0]:
        return ", and ".join(phrases)
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def _manner(label: Label, leads: bool) -> tuple[str, str]:
    """Words for before and after the direction."""
    rate = label.amount / label.seconds
    if label.name in TURNS and label.amount >= FULL_TURN:
        return "", "through a full circle"
    if label.name in TURNS and rate >= SHARP_TURN:
        return "sharply", ""
    if label.name in TRAVEL and leads and not SLOW <= rate <= FAST:
        return "slowly" if rate < SLOW else "quickly", ""
    return "", ""
