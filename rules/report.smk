from motionscape.outputs.report.scripts import link_experiments

PAGE_FILES = sorted((PACKAGE / "outputs" / "report" / "page").glob("[!.]*"))


rule report:
    input:
        LAYOUT.metadata,
        LAYOUT.tally,
        EXPORT_SUMMARIES,
    output:
        LAYOUT.report / "index.html",
    log:
        LAYOUT.logs / "report.log",
    conda:
        "../envs/base.yaml"
    resources:
        **needs(mem_mb=4000, minutes=10),
    params:
        job(
            "report",
            "relevance.enabled",
            "relevance.threshold",
            "export.formats",
            page=digest([path.read_text(encoding="utf-8") for path in PAGE_FILES]),
        ),
    shell:
        RUN
