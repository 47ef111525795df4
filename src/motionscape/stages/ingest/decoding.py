"""Decoding a source from end to end, noting each frame's time and whether damage reached it."""

from collections.abc import Iterator

import av
import numpy as np

from motionscape.core.arrays import Array
from motionscape.video.source import NO_PTS, SourceVideo

MAX_REORDER = 16  # frames that a codec may hold back
# A threaded decoder reports damage a few packets late.
ERROR_DELAY_PACKETS = 48


class DecodeLog:
    def __init__(self, source: SourceVideo) -> None:
        self.source = source
        self.pts: list[int] = []
        self.new_shapes: list[int] = []  # frames whose size differs from the one before
        self._last_duration = 0
        self._corrupt_frames: list[int] = []
        self._key_frames: list[int] = []
        self._packet_pts: list[int] = []  # in decoding order
        self._failed_packets: list[int] = []  # by the decoder
        self._doubted_packets: list[int] = []  # by the container

    def frames(self) -> Iterator[av.VideoFrame]:
        size = None
        for frame in self._decode():
            number = len(self.pts)
            self.pts.append(NO_PTS if frame.pts is None else frame.pts)
            self._last_duration = frame.duration
            if frame.is_corrupt:
                self._corrupt_frames.append(number)
            if frame.key_frame:
                self._key_frames.append(number)
            if size not in (None, size := (frame.width, frame.height)):
                self.new_shapes.append(number)
            yield frame

    def _decode(self) -> Iterator[av.VideoFrame]:
        for packet in self.source.packets():
            self._packet_pts.append(NO_PTS if packet.pts is None else packet.pts)
            frames = self.source.decode(packet)
            at = len(self._packet_pts) - 1
            if frames is None:
                self._failed_packets.append(at)
            elif packet.is_corrupt:
                self._doubted_packets.append(at)
            # Where two transport streams were joined, the container doubts a sound packet just before a key frame.
            while packet.is_keyframe and self._doubted_packets and 0 < at - self._doubted_packets[-1] <= 2:
                self._doubted_packets.pop()
            yield from frames or ()
        while (frames := self.source.decode(None)) is None and len(self._failed_packets) < 2 * len(self._packet_pts):
            self._failed_packets.append(len(self._packet_pts) - 1)
        yield from frames or ()

    def edges_s(self) -> Array:
        """Strictly rising times from 0, even where the source's timestamps are missing or go back."""
        pts = np.array(self.pts, float)
        pts[pts == NO_PTS] = np.nan
        if np.abs(np.argsort(pts, kind="stable") - np.arange(len(pts))).max() <= MAX_REORDER and np.isfinite(pts).all():
            pts.sort()  # AVI stamps frames in decoding order
        steps = np.diff(pts) * float(self.source.time_base)
        sound = steps > 0
        usual = np.median(steps[sound]) if sound.any() else 1 / float(self.source.stream.guessed_rate or 25)
        last = self._last_duration * float(self.source.time_base)
        last = last if 0.25 * usual <= last <= 4 * usual else usual
        return np.concatenate([[0], np.cumsum([*np.where(sound, steps, usual), last])]).round(9)

    def damaged(self) -> Array:
        """Damage spreads through all that is decoded after it, up to the next key frame."""
        pts, packet_pts = np.array(self.pts), np.array(self._packet_pts)
        damaged = np.zeros(len(pts), bool)
        number_of = {value: number for number, value in enumerate(self.pts)}
        if NO_PTS in number_of or len(number_of) < len(pts):
            # Packets can't be matched to frames, so go by position, with a margin.
            for at in (*self._corrupt_frames, *self._failed_packets, *self._doubted_packets):
                damaged[max(at - MAX_REORDER, 0) : self._next_key_frame(at)] = True
            return damaged
        shown = np.array([number_of.get(value, -1) for value in self._packet_pts])
        culprits = set(np.flatnonzero(np.isin(packet_pts, pts[self._corrupt_frames])).tolist())
        culprits.update(self._doubted_packets, self._packets_beside_holes())
        for failed in self._failed_packets:
            start = max(failed - ERROR_DELAY_PACKETS, 0)
            lost = start + np.flatnonzero(shown[start : failed + 1] < 0)
            culprits.update(lost if len(lost) else [failed])
        # Damage that begins near a packet's end often shows only in the next.
        for culprit in culprits | {at - 1 for at in culprits if at and shown[at] < 0}:
            before, after = shown[max(culprit - MAX_REORDER, 0) : culprit], shown[culprit : culprit + MAX_REORDER]
            first = min(after[after >= 0], default=len(pts))
            damaged[first : self._next_key_frame(max(before.max(initial=-1), shown[culprit]))] = True
        return damaged

    def _packets_beside_holes(self) -> Iterator[int]:
        """Unread bytes may be padding. They are damage if frames are missing there too."""
        steps = np.diff(self.pts)
        for at in (at for at, pts in enumerate(self._packet_pts) if at and pts in self.source.after_holes):
            number = np.searchsorted(self.pts, self._packet_pts[at])
            if (steps[max(number - MAX_REORDER, 0) : number + 1] > 1.5 * np.median(steps)).any():
                yield from (at - 1, *[at] * (number not in self._key_frames))

    def _next_key_frame(self, after: int) -> int:
        at = np.searchsorted(self._key_frames, after, side="right")
        return self._key_frames[at] if at < len(self._key_frames) else len(self.pts)
