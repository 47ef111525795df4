rule export_release:
    input:
        rules.dataset.output,
    output:
        touch(LAYOUT.done("release")),
    log:
        LAYOUT.logs / "exports" / "release.log",
    conda:
        "../envs/base.yaml"
    resources:
        **needs(mem_mb=4000, minutes=5),
    params:
        job("release", "export.filter", "export.release"),
    shell:
        RUN
