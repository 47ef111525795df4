from motionscape.outputs.experiments.files import ExperimentFiles, stamp

EXPERIMENTS = ExperimentFiles(LAYOUT)
CONTINUATION = SETTINGS.experiments.continuation
DATASET_SETTINGS = SETTINGS.experiments.flow_statistics.datasets
OTHER_DATASETS = {digest(name): name for name in DATASET_SETTINGS}
COSMOS_JOBS = CONTINUATION.cosmos.jobs if "cosmos" in CONTINUATION.generators else 0
CASE_SETTINGS = "split sample observed_frames future_frames size neutral_prompt".split()

# Resources for a job whose length is not known beforehand. A retry carries on from the store.
lasting = lambda minutes, **kind: needs(**kind) | {
    "runtime": lambda wildcards, attempt: min(minutes * attempt, SETTINGS.cluster.max_minutes)
}


rule experiments:
    input:
        EXPERIMENTS.flow_statistics,
        EXPERIMENTS.continuation,


rule flow_of_other_dataset:
    input:
        FLOW_WEIGHTS,
    output:
        EXPERIMENTS.other_dataset("{dataset}"),
    log:
        LAYOUT.logs / "flow_of_other_dataset-{dataset}.log",
    conda:
        FLOW_ENV
    resources:
        **lasting(240, mem_mb=FLOW_MEM_MB + 1000, model=FLOW_IS_LEARNED),
    params:
        job(
            "flow_of_other_dataset",
            *FLOW_SETTINGS,
            "ingest",
            "experiments.seed",
            "experiments.flow_statistics",
            name=lambda wildcards: OTHER_DATASETS[wildcards.dataset],
            stamp=lambda wildcards: stamp(DATASET_SETTINGS[OTHER_DATASETS[wildcards.dataset]].path),
        ),
    shell:
        RUN


rule flow_statistics:
    input:
        rules.dataset.output,
        [EXPERIMENTS.other_dataset(dataset) for dataset in OTHER_DATASETS],
    output:
        directory(EXPERIMENTS.flow_statistics),
    log:
        LAYOUT.logs / "flow_statistics.log",
    conda:
        "../envs/base.yaml"
    resources:
        **needs(mem_mb=2000),
    params:
        job("flow_statistics", "experiments.seed", "experiments.flow_statistics"),
    shell:
        RUN


rule continuation_cases:
    input:
        rules.dataset.output,
    output:
        directory(EXPERIMENTS.cases),
    log:
        LAYOUT.logs / "continuation_cases.log",
    conda:
        "../envs/base.yaml"
    resources:
        **lasting(60, mem_mb=3000),
    params:
        job("continuation_cases", "experiments.seed", *(f"experiments.continuation.{key}" for key in CASE_SETTINGS)),
    shell:
        RUN


rule continuation_weights:
    input:
        [path for path in [CONTINUATION.fvd_weights] if path],
    output:
        EXPERIMENTS.networks,
    log:
        LAYOUT.logs / "continuation_weights.log",
    localrule: True
    conda:
        "../envs/models.yaml"
    resources:
        **needs(mem_mb=2000),
    params:
        job("continuation_weights", "experiments.continuation.lpips", "experiments.continuation.fvd_weights"),
    shell:
        RUN


rule cosmos_weights:
    output:
        LAYOUT.weights("cosmos"),
    log:
        LAYOUT.logs / "cosmos_weights.log",
    localrule: True
    conda:
        "../envs/cosmos.yaml"
    resources:
        **needs(mem_mb=12000),
    params:
        job("cosmos_weights", "experiments.continuation.cosmos.model", "experiments.continuation.cosmos.revision"),
    shell:
        RUN


rule cosmos:
    input:
        EXPERIMENTS.cases,
        LAYOUT.weights("cosmos"),
    output:
        directory(EXPERIMENTS.cosmos("{share}")),
    log:
        LAYOUT.logs / "cosmos-{share}.log",
    conda:
        "../envs/cosmos.yaml"
    threads: min(4, SETTINGS.cluster.max_threads)
    resources:
        **lasting(720, mem_mb=48000, model=True),
    params:
        job(
            "cosmos",
            "device",
            "experiments.seed",
            "experiments.continuation.cosmos",
            "experiments.continuation.conditions",
        ),
    shell:
        RUN


rule continuation:
    input:
        EXPERIMENTS.cases,
        EXPERIMENTS.networks,
        [EXPERIMENTS.cosmos(share) for share in range(COSMOS_JOBS)],
    output:
        directory(EXPERIMENTS.continuation),
    log:
        LAYOUT.logs / "continuation.log",
    conda:
        "../envs/models.yaml"
    threads: min(4, SETTINGS.cluster.max_threads)
    resources:
        **lasting(180, mem_mb=4000, model=True),
    params:
        job(
            "continuation",
            "device",
            "experiments.continuation",
            stamps=lambda wildcards: [stamp(folder.path) for folder in CONTINUATION.folders.values()],
        ),
    shell:
        RUN
