from motionscape.poses.backends.imported.pose_folder import PoseFolder

POSE_BY_DROID = SETTINGS.pose.backend == "droid"
POSE_ENV = "../envs/models.yaml" if POSE_BY_DROID else "../envs/base.yaml"
POSE_SETTINGS = ["pose.backend", "pose.lens"]
POSE_NEEDS = needs(mem_mb=2000, minutes=1, mem_mb_per_kiloframe=50)
POSE_PER_VIDEO = {"lens": lambda source: source.lens}

if POSE_BY_DROID:
    POSE_SETTINGS += ["pose.droid_pixels", "pose.save_depth", "device", "precision"]
    POSE_NEEDS = needs(mem_mb=6000, minutes=60 if SETTINGS.device == "cpu" else 5, mem_mb_per_kiloframe=150, model=True)
elif SETTINGS.pose.enabled and SETTINGS.pose.backend == "import":
    POSE_SETTINGS += ["pose.folder"]
    try:
        POSE_PER_VIDEO["poses"] = PoseFolder(SETTINGS.pose.folder, SOURCES.values()).describe
    except RunError as error:
        stop(error)


rule trajectories:
    input:
        every_video(VIDEO.trajectories, SETTINGS.pose.enabled),


rule trajectories_video:
    input:
        rules.ingest_video.output,
        VIDEO.segments,
        [LAYOUT.weights("droid")] * POSE_BY_DROID,
    output:
        directory(VIDEO.trajectories),
    log:
        video_log("trajectories"),
    conda:
        POSE_ENV
    threads: SETTINGS.cluster.max_threads if POSE_BY_DROID else threads_by_segment(8)
    resources:
        **POSE_NEEDS,
    params:
        job("trajectories", *POSE_SETTINGS, in_processes=not POSE_BY_DROID),
        from_source(**POSE_PER_VIDEO),
    shell:
        RUN
