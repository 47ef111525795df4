"""Tracks worked out from a known path over rough ground, for testing the solver and the gate without pictures."""

import numpy as np

from motionscape.cameras import Lens, invert, transform
from motionscape.poses.solution import Estimate
from motionscape.poses.tracking.tracked_shot import TrackedShot
from motionscape.poses.tracking.tracker import Tracking
from motionscape.poses.tracking.tracks import gather_tracks

SIZE, FPS = (640, 360), 30


def path(motion, seconds=3.0, tilt_deg=20):
    return motion.poses(tilt_deg, seconds)(np.arange(round(seconds * FPS)) / FPS)


def tracked(cam_to_world, lens=None, altitude=40.0, relief=10.0, noise_px=0.1, strays=0.05, points=300, seed=0):
    """Each point drifts a little and is lost at random. A share of them, the `strays`, move by themselves."""
    rng, lens = np.random.default_rng(seed), lens or Lens.from_fov(SIZE, 80)
    ids, world, drift, wander = np.zeros(0, int), np.zeros((0, 3)), np.zeros((0, 2)), np.zeros((0, 2))
    observations, step_px, last_xy, next_id = [], [], np.zeros((0, 2)), 0
    ground = cam_to_world[:, 2, 3].min() - altitude
    for pose in cam_to_world:
        in_camera = transform(invert(pose), world)
        drift = drift + wander + rng.normal(0, noise_px / 5, drift.shape)
        xy = lens.project(in_camera) + drift
        kept = (in_camera[:, 2] > 1) & ((xy > 0) & (xy < SIZE)).all(axis=1) & (rng.random(len(xy)) > 0.015)
        step_px.append(np.median(np.linalg.norm(xy - last_xy, axis=1)[kept]) if kept.any() else 0.0)

        new_xy = rng.uniform(0, SIZE, (points - kept.sum(), 2))
        rays = lens.rays(new_xy) @ pose[:3, :3].T
        height = pose[2, 3] - ground - rng.uniform(0, relief, len(rays))
        distance = height / np.maximum(-rays[:, 2], 0.01)
        is_stray = rng.random((len(rays), 1)) < strays
        ids, next_id = np.append(ids[kept], next_id + np.arange(len(rays))), next_id + len(rays)
        world = np.vstack([world[kept], pose[:3, 3] + rays * distance[:, None]])
        drift = np.vstack([drift[kept], 0 * new_xy])
        wander = np.vstack([wander[kept], is_stray * rng.normal(0, 0.3, new_xy.shape)])
        last_xy = np.vstack([xy[kept], new_xy])
        seen = last_xy + rng.normal(0, noise_px, last_xy.shape)
        observations.append((ids, np.column_stack([seen, np.tile([0.7, 0, 0.7], (len(ids), 1))])))
    tracking = Tracking(gather_tracks(observations, next_id, SIZE), np.array(step_px), None)
    return TrackedShot.from_tracking(tracking, np.arange(len(cam_to_world)) / FPS)


def true_estimate(cam_to_world, lens=None):
    lens = lens or Lens.from_fov(SIZE, 80)
    intrinsics = np.tile(lens.intrinsics, (len(cam_to_world), 1))
    return Estimate(0, cam_to_world, intrinsics, lens.camera_model, lens.distortion, True)
