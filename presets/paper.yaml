# The paper's own models and settings: `motionscape run --preset paper`, or `snakemake --configfile presets/paper.yaml`.
# Where the paper leaves a number out, it is the default of the authors' scripts.
# It needs OPENAI_API_KEY, an environment for ptlflow (`--sdm conda`, or see docs/flow.md) and, in practice, a GPU.

ingest:
  proxy_pixels: 518400 # 960x540, so that flow at 854x480 is never measured on enlarged frames

clip_model:
  architecture: ViT-B-32-quickgelu # ViT-B/32 with the activation that OpenAI trained it with
  weights: openai

# The paper doesn't list its prompts, so those of config.yaml apply.
relevance:
  fps: 5
  threshold: 0.2
  skip_alike: false
  smoothing_seconds: 0.5 # a median of three samples: the authors don't smooth, but forgive a single bad one

shots:
  threshold: 0.5

segments:
  min_seconds: 2

caption:
  backend: openai # its default model stands in for the paper's gpt-4o-mini, which OpenAI retires on 14 January 2027
  fps: 1
  window_seconds: 5

pose:
  backend: droid

flow:
  backend: ptlflow
  model: raft_small
  checkpoint: things

# Run only when asked for by name; see docs/experiments.md.
experiments:
  flow_statistics:
    sample: 50
  continuation:
    generators: [cosmos]
    conditions: [none, caption, pose]
    observed_frames: 200
    future_frames: 75
    overlap_frames: 2
