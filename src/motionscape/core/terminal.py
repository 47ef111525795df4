"""Text for the terminal."""


def printable(text: object) -> str:
    """A file's name or a stranger's text must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in str(text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def first_few(lines: list[str], most: int = 12) -> list[str]:
    """Indented, and cut short."""
    return [f"  {line}" for line in lines[:most]] + [f"  and {len(lines) - most:,} more"] * (len(lines) > most)
