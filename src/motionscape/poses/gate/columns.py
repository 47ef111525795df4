"""The columns that the pose gate gives each clip."""

import pyarrow as pa

from motionscape.records.columns import Column

COLUMNS = [
    Column("pose_backend", pa.string(), "What estimated the cameras: tracks, droid or import."),
    Column("camera_movement", pa.string(), "moving; or, with no measurable translation, rotation or hover."),
    Column("fov_deg", pa.float32(), "Horizontal field of view of the picture, in degrees."),
    Column(
        "focal_determined", pa.bool_(), "The focal length was given, or the motion fixed it; if false it is a guess."
    ),
    Column(
        "rolling_shutter_s", pa.float32(), "Time from the top row to the bottom one, in seconds; 0 if none was seen."
    ),
    Column("pose_error_px", pa.float32(), "Median reprojection error of held-out tracks, in pixels at 640 across."),
    Column("pose_error_max_px", pa.float32(), "That error in the worst frame."),
    Column("pose_excess_error", pa.float32(), "Largest two-view error, in multiples of the least any cameras leave."),
    Column("pose_wide_error_px", pa.float32(), "Upper quartile of the error between views up to 4 s apart."),
    Column("pose_jump_px", pa.float32(), "Largest change of the held-out error from one frame to the next."),
    Column(
        "pose_scale_ratio", pa.float32(), "Largest ratio of depths measured before and after a frame; 1 is perfect."
    ),
    Column(
        "pose_scale_uncertainty",
        pa.float32(),
        "How far the scale, and so the speed, is likely to drift within the clip; 0.05 is 5%.",
    ),
    Column("pose_tracks", pa.int32(), "Fewest held-out tracks that confirm a frame."),
    Column(
        "parallax_px",
        pa.float32(),
        "Motion of the nearer points that no turn explains, over up to 4 s, in pixels at 640 across.",
    ),
    Column(
        "overlay_share",
        pa.float32(),
        "Share of the picture under logos, telemetry and propeller guards; null if too little moved to tell.",
    ),
    Column("repeated_share", pa.float32(), "Share of the frames that repeat the one before, 0 to 1."),
    Column("speed_jumps", pa.int32(), "Number of abrupt changes of speed, such as an edit's speed ramps."),
]
