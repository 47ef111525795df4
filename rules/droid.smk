DROID_FILES = [path for path in [SETTINGS.pose.weights] if path and path.is_file()]


rule droid_weights:
    output:
        LAYOUT.weights("droid"),
    log:
        LAYOUT.logs / "droid_weights.log",
    localrule: True
    conda:
        "../envs/models.yaml"
    resources:
        **needs(),
    params:
        # As an input, a file that is replaced by an older one would go unnoticed.
        job("droid_weights", "pose.backend", "pose.weights", stamps=[path.stat().st_ctime_ns for path in DROID_FILES]),
    shell:
        RUN
