# `snakemake --profile slurm`. The account, partitions and GPU model are set under `cluster` in ../config.yaml.
executor: slurm
jobs: 200
local-cores: 4 # on the submitting host, for downloads and weights
retries: 2 # each with twice the memory and time
latency-wait: 60
software-deployment-method: conda
conda-prefix: ~/.cache/motionscape/conda # built once for all runs; compute nodes must see it
