"""The cost of one update of DROID-SLAM's front end, by part. No weights are needed, since none changes the work.

python -m benchmarks.droid [--device cuda] [--precision float32] [--threads 4]
"""

import argparse
import resource
import statistics
import tempfile
from collections.abc import Callable, Sequence

import numpy as np
import torch

from benchmarks.timing import measured
from motionscape.cameras import Lens
from motionscape.models.compute import Compute, choose_compute
from motionscape.poses.backends.droid.adjustment import FRONT_END, adjust
from motionscape.poses.backends.droid.correlation import look_up
from motionscape.poses.backends.droid.frame_graph import Edges
from motionscape.poses.backends.droid.geometry import Grid, Scene
from motionscape.poses.backends.droid.matcher import NetworkMatcher
from motionscape.poses.backends.droid.network import Network
from motionscape.poses.backends.droid.slam import Slam
from motionscape.poses.backends.droid.tensor_cache import TensorCache

SIZE, KEYFRAMES, EDGES = (512, 384), 10, 48


@torch.inference_mode()
def measure(compute: Compute, repeats: int) -> dict[str, float]:
    """Seconds: of the processor on a CPU, and of the clock on a GPU."""
    torch.manual_seed(0)
    network = Network().placed(compute)
    grid = Grid.of(SIZE, Lens.from_fov(SIZE, 80).intrinsics, compute.device)
    scene = Scene.empty(grid, KEYFRAMES)
    scene.frames += range(KEYFRAMES)
    scene.world_to_cam[:, :3, 3] = np.outer(scene.frames, (0.05, 0.01, -0.05))
    pairs = np.array([(i, j) for i in scene.frames for j in scene.frames if 0 < abs(i - j) <= 3])
    edges = Edges.between(pairs, grid.rays.shape[1], compute.device)
    assert len(edges) == EDGES

    def seconds(work: Callable[[], object]) -> float:
        costs = []
        for _ in range(repeats):
            with measured() as cost:
                work()
                if compute.device.type == "cuda":
                    torch.cuda.synchronize()
            costs.append(cost.wall_s if compute.device.type == "cuda" else cost.cpu_s)
        return statistics.median(costs)

    with tempfile.TemporaryFile() as scratch:
        matcher = NetworkMatcher(network, TensorCache(scratch, 2**30))
        for frame in scene.frames:
            image = np.random.default_rng(frame).integers(0, 256, (*SIZE[::-1], 3), np.uint8)
            matcher.see(frame, image)
            matcher.keep(frame, image)
        slam = Slam(matcher, grid, lambda frames: [])

        def whole_update() -> None:
            slam.update(scene, edges)
            adjust(scene, edges, 1, FRONT_END)

        whole_update()  # kernels are chosen on the first call
        costs = {"whole update": seconds(whole_update)}
        costs["adjustment"] = seconds(lambda: adjust(scene, edges, 1, FRONT_END))
        costs["look-up"] = costs["network"] = 0.0
        for batch in edges.batches(slam.edges_at_once):
            look, operator = _parts(network, matcher.cache, scene, batch)
            costs["look-up"] += seconds(look)
            costs["network"] += seconds(operator)
    return costs


def _parts(network: Network, cache: TensorCache, scene: Scene, edges: Edges) -> tuple[Callable[[], object], ...]:
    def maps(kind: str, frames: Sequence[int]) -> torch.Tensor:
        return cache.stack((kind, frame) for frame in frames).permute(0, 3, 1, 2)

    sources, targets = edges.source.tolist(), edges.target.tolist()
    coords = scene.coords(edges.source, edges.target).unflatten(2, scene.grid.shape)

    def look() -> torch.Tensor:
        return look_up(maps("features", sources), maps("features", targets), coords)

    inputs = maps("hidden", sources), maps("context", sources), look(), torch.cat([coords, coords], 1)
    return look, lambda: network.update.agg(network.update(*inputs)[0], torch.tensor(sources))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", default="auto", choices=["auto", "cpu", "cuda"])
    parser.add_argument("--precision", default="auto", choices=["auto", "float32"])
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    compute = choose_compute(arguments.device, arguments.precision)
    on_gpu = compute.device.type == "cuda"
    costs = measure(compute, 21 if on_gpu else 3)
    print(f"{EDGES} edges at {SIZE[1]}x{SIZE[0]}, {' '.join(compute.description.values())}")
    for part, seconds in costs.items():
        print(f"{part:14}{1000 * seconds:9.1f} ms")
    print(
        f"(look-up + adjustment) / network: {(costs['look-up'] + costs['adjustment']) / costs['network']:.2f} (bar 1)"
    )
    print(f"updates per {'second' if on_gpu else 'CPU-second'}: {1 / costs['whole update']:.2f}")
    print(f"peak memory of the process: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")
    if on_gpu:
        print(f"peak memory on the GPU: {torch.cuda.max_memory_allocated() / 2**20:.0f} MiB")


if __name__ == "__main__":
    main()
