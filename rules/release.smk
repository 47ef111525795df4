rule export_release:
    input:
        LAYOUT.metadata,
        LAYOUT.provenance,
    output:
        LAYOUT.exports / "release" / "README.md",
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
