"""The settings behind each reason for dropping frames."""

from motionscape.poses.gate import decision
from motionscape.records.segments import TOO_SHORT
from motionscape.stages.captions.windows import CUT_OFF, NOT_VALID

BY_REASON = {
    TOO_SHORT: ["segments.min_seconds"],
    NOT_VALID: ["caption.validity"],
    CUT_OFF: ["caption.max_tokens"],
    decision.TOO_SHORT: ["segments.min_seconds"],
    decision.TOO_FEW_TRACKS: ["pose.gate.min_tracks"],
    decision.POOR_FIT: ["pose.gate.max_error_px", "pose.gate.max_wide_error_px", "pose.gate.max_excess_error"],
    decision.POSITION_JUMP: ["pose.gate.max_jump_ratio"],
    decision.SCALE_JUMP: ["pose.gate.max_scale_ratio"],
    decision.SCALE_UNCERTAIN: ["pose.gate.max_scale_uncertainty"],
    decision.MAYBE_ZOOM: ["pose.gate.max_flat_zoom"],
    decision.TOO_SLIGHT: ["pose.gate.min_parallax_ratio"],
}
BY_STAGE = {
    "relevance": ["relevance.threshold"],
    "shots": ["shots.threshold"],
    "captions": ["caption.backend", "caption.model"],
    "trajectories": ["pose.backend"],
}


def deciding_settings(stage: str, reason: str) -> list[str]:
    """None where the video itself or the user's sheet decided."""
    return BY_REASON.get(reason) or BY_STAGE.get(stage, [])
