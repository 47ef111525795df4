from motionscape.poses.backends.imported.pose_folder import PoseFolder

POSE_BY_DROID = SETTINGS.pose.backend == "droid"
POSE_ENV = "../envs/models.yaml" if POSE_BY_DROID else "../envs/base.yaml"
POSE_VERSION = {"import": "imported_poses"}.get(SETTINGS.pose.backend, SETTINGS.pose.backend)
POSE_SETTINGS = ["pose.backend", "pose.lens"]
POSE_NEEDS = needs(mem_mb=2000, minutes=1, mem_mb_per_kiloframe=50)
POSE_PER_VIDEO = {"lens": of_source(lambda source: source.lens)}

if POSE_BY_DROID:
    POSE_SETTINGS += ["pose.droid_pixels", "pose.save_depth", "device", "precision"]
    POSE_NEEDS = needs(mem_mb=6000, minutes=60 if SETTINGS.device == "cpu" else 5, mem_mb_per_kiloframe=150, model=True)
elif SETTINGS.pose.enabled and SETTINGS.pose.backend == "import":
    POSE_SETTINGS += ["pose.folder"]
    with stopping_on_run_error():
        POSE_PER_VIDEO["poses"] = of_source(PoseFolder(SETTINGS.pose.folder, SOURCES.values()).describe)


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
        job(
            "trajectories",
            *POSE_SETTINGS,
            in_processes=not POSE_BY_DROID,
            solver=VERSIONS[POSE_VERSION],
            **POSE_PER_VIDEO,
        ),
    shell:
        RUN
