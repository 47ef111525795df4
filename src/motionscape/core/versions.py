"""The version of each stage's results. Work is kept for as long as this number, its settings and its inputs stay.

So an upgrade recomputes only the stages whose number it raises. After any change to a stage's code, a test fails until
`make versions` has been told whether the results changed.
"""

VERSIONS = {
    # One for each script.
    "caption_estimate": 1,
    "caption_weights": 1,
    "captions": 1,
    "clip_weights": 1,
    "clips": 1,
    "continuation": 2,
    "continuation_cases": 1,
    "continuation_weights": 1,
    "cosmos": 1,
    "cosmos_weights": 1,
    "dataset": 1,
    "download": 1,
    "droid_weights": 1,
    "export_format": 1,
    "export_part": 1,
    "export_withdraw": 1,
    "flow": 1,
    "flow_of_other_dataset": 1,
    "flow_statistics": 1,
    "flow_weights": 1,
    "ingest": 2,
    "release": 1,
    "relevance": 1,
    "relevance_prompts": 1,
    "report": 1,
    "sample": 2,
    "segments": 2,
    "shots": 1,
    "spans": 2,
    "tidy": 1,
    "trajectories": 2,
    # Costly parts that outlast changes to the rest of their stage.
    "descriptions": 1,
    "droid": 2,
    "imported_poses": 2,
    "tracks": 2,
}
