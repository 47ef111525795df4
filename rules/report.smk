rule report:
    input:
        rules.dataset.output,
        TRAINING_EXPORTS,
    output:
        touch(LAYOUT.done("report")),
    log:
        LAYOUT.logs / "report.log",
    conda:
        "../envs/base.yaml"
    resources:
        **needs(mem_mb=4000, minutes=10),
    params:
        job("report", "relevance.enabled", "relevance.threshold", "export.formats"),
    shell:
        RUN
