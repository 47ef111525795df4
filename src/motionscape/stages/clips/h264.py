"""As much of H.264's packaging as it takes to join copied frames to newly encoded ones."""

from dataclasses import dataclass
from typing import Self

SLICE, IDR_SLICE, SEQUENCE_PARAMETERS, PICTURE_PARAMETERS = 1, 5, 7, 8
START_CODE = b"\0\0\0\1"
# Encoded frames refer to parameter sets under this id, so that the source's, which start at 0, stay in force too.
OWN_PARAMETERS_ID = 29


def kind(unit: bytes) -> int:
    return unit[0] & 0x1F


def join(units: list[bytes]) -> bytes:
    return b"".join(part for unit in units for part in (START_CODE, unit))


def parameters_id(unit: bytes) -> int:
    """The Exp-Golomb number with which a parameter set begins, after a sequence's profile and level."""
    bits = f"{int.from_bytes(unit[4 if kind(unit) == SEQUENCE_PARAMETERS else 1 :][:3].ljust(3, b'1')):024b}"
    return int(bits[: 2 * bits.find("1") + 1] or "0", 2) - 1


@dataclass(frozen=True)
class Packaging:
    parameter_sets: list[bytes]
    length_bytes: int  # before each unit, as in MP4; 0 where start codes part them

    @classmethod
    def of(cls, extradata: bytes) -> Self:
        if extradata[:1] != b"\1":
            units = _split_at_start_codes(extradata)
            return cls([unit for unit in units if kind(unit) in (SEQUENCE_PARAMETERS, PICTURE_PARAMETERS)], 0)
        sets, at = [], 5
        for count_mask in (0x1F, 0xFF):
            count, at = int.from_bytes(extradata[at : at + 1]) & count_mask, at + 1
            for _ in range(count):
                end = at + 2 + int.from_bytes(extradata[at : at + 2])
                sets.append(extradata[at + 2 : end])
                at = end
        return cls([unit for unit in sets if unit], (extradata[4] & 3) + 1)

    def picture_units(self, packet: bytes) -> list[bytes]:
        """Only what decoding needs. The rest is dropped: cameras write GPS positions and serial numbers there."""
        units, at = [] if self.length_bytes else _split_at_start_codes(packet), 0
        while self.length_bytes and at < len(packet):
            start = at + self.length_bytes
            at = start + int.from_bytes(packet[at:start])
            units.append(packet[start:at])
        return [
            unit for unit in units if unit and kind(unit) in (SLICE, IDR_SLICE, SEQUENCE_PARAMETERS, PICTURE_PARAMETERS)
        ]


def _split_at_start_codes(data: bytes) -> list[bytes]:
    return [unit for part in data.split(START_CODE[1:]) if (unit := part.rstrip(b"\0"))]
