# Snakemake loads this for every run, and it overrides --profile. So it holds no cores or resources.
keep-going: true
rerun-incomplete: true
rerun-triggers: [mtime, code, params, input] # not software-env: a new pin alone changes no stage's results
nolock: true # the workflow takes a lock of its own, which a kill releases
scheduler: greedy
