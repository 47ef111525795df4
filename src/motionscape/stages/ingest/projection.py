"""What a source's tags say about how its frames are to be viewed."""

import struct

import av

from motionscape.records.proxy import Projection

RECTILINEAR = 4  # FFmpeg's AVSphericalProjection for an ordinary picture
SIDE_BY_SIDE, TOP_BOTTOM, SIDE_BY_SIDE_QUINCUNX = 1, 2, 5  # its AVStereo3DType for two views within each frame


def tagged_projection(frame: av.VideoFrame) -> Projection | None:
    if _kind(frame, "SPHERICAL") not in (None, RECTILINEAR):
        return "spherical"
    return "stereo" if _kind(frame, "STEREO3D") in (SIDE_BY_SIDE, TOP_BOTTOM, SIDE_BY_SIDE_QUINCUNX) else None


def _kind(frame: av.VideoFrame, side_data: str) -> int | None:
    """Both structures begin with their enumeration."""
    data = frame.side_data.get(side_data)
    return None if data is None else int(struct.unpack_from("i", bytes(data))[0])
