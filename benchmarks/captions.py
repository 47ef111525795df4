"""Local captions on real footage: their cost beside a plain `generate` call, and their weather and validity.

python -m benchmarks.captions [--all] [--other]

The answers in captions_aerial.tsv are model-labelled. Whether a caption invents its subject is for a reader to
judge, so each is printed under what its video shows.
"""

import argparse
import csv
import os
import tempfile
from pathlib import Path

import torch

from benchmarks.timing import measured
from motionscape.config.root import Config
from motionscape.core.layout import Layout
from motionscape.core.store import Store
from motionscape.models.clip import Clip
from motionscape.models.clip_weights import fetch_clip_weights
from motionscape.models.compute import Compute, choose_compute
from motionscape.records.caption_windows import CaptionWindow, caption_columns
from motionscape.records.proxy import Proxy
from motionscape.records.segments import Segment
from motionscape.stages.captions.local import LocalCaptioner
from motionscape.stages.captions.weights import fetch_caption_weights
from motionscape.stages.captions.windows import NOT_VALID, Window, plan_windows
from motionscape.stages.captions.writer import chat_inputs, load_model
from motionscape.stages.ingest.stage import ingest

PLAIN_PROMPT = "Describe the scene, the light and the camera's motion in two or three sentences."
PLAIN_TOKENS = 96
PLAIN_EVERY = 4  # videos
CONFIG = Config()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("MOTIONSCAPE_TEST_DATA"))
    parser.add_argument("--all", action="store_true", help="every window, not only each video's first two")
    parser.add_argument("--other", action="store_true", help="instead, count how much unwanted footage is rejected")
    parser.add_argument("--work", type=Path, help="keep proxies in this folder")
    arguments = parser.parse_args()
    if not arguments.data:
        parser.error("name the folder of footage with --data or MOTIONSCAPE_TEST_DATA")
    with tempfile.TemporaryDirectory() as folder:
        captioner = load_captioner(Store(Path(folder, "store")))
        paths = sorted((arguments.data / "footage" / ("other" if arguments.other else "aerial")).iterdir())
        layout, most = Layout(arguments.work or Path(folder)), None if arguments.all else 2
        videos = {path.stem: plan(path, layout, most) for path in paths}
        (count_rejected if arguments.other else compare)(captioner, videos)


def load_captioner(store: Store) -> LocalCaptioner:
    clip_weights = fetch_clip_weights(CONFIG.clip_model)
    clip = Clip(CONFIG.clip_model.architecture, clip_weights.path, choose_compute("cpu"))
    weights = fetch_caption_weights(CONFIG.caption)
    captioner = LocalCaptioner(CONFIG.caption, weights, clip, clip_weights.revision, store)
    with measured() as cost:
        _ = captioner.writer, captioner.judge
    print(f"Loading: {cost.cpu_s:.1f} CPU-s, in {clip.compute.description['precision']}")
    return captioner


def plan(path: Path, layout: Layout, most: int | None) -> tuple[Proxy, list[Window]]:
    files = layout.video(path.stem)
    if not files.info.exists():
        ingest(path, files, Store(layout.store), CONFIG.ingest.proxy_pixels, 1)
    proxy = Proxy(files)
    whole = Segment(proxy.timeline.whole, proxy.picture_area(proxy.timeline.whole))
    return proxy, plan_windows([whole], proxy.timeline, CONFIG.caption.window_seconds, CONFIG.caption.fps)[:most]


def count_rejected(captioner: LocalCaptioner, videos: dict[str, tuple[Proxy, list[Window]]]) -> None:
    for name, (proxy, windows) in videos.items():
        rejected = sum(caption.rejection == NOT_VALID for caption in captioner.caption(proxy, windows))
        print(f"{name}: {rejected} of {len(windows)} windows rejected")


def compare(captioner: LocalCaptioner, videos: dict[str, tuple[Proxy, list[Window]]]) -> None:
    with Path(__file__).with_name("captions_aerial.tsv").open(encoding="utf-8") as file:
        labels = {row["video"]: row for row in csv.DictReader(file, delimiter="\t")}
    captions: list[tuple[str, CaptionWindow]] = []
    weathers, cpu_s = [], 0.0
    for name, (proxy, windows) in videos.items():
        with measured() as cost:
            written = captioner.caption(proxy, windows)
        cpu_s += cost.cpu_s
        captions += [(name, caption) for caption in written]
        columns = caption_columns(written, proxy.timeline.whole, proxy.timeline, None)
        weathers.append((name, columns["weather"]))
        print(f"\n{name} ({labels[name]['weather']}): {labels[name]['shows']}")
        for caption in written:
            print(f"  {caption.rejection or f'{caption.weather} | {caption.environment} | {caption.scene}'}")
        print(f"  = {columns['caption']}", flush=True)

    print()
    for unit, pairs in (("videos", weathers), ("windows", [(name, each.weather) for name, each in captions])):
        first = sum(weather == labels[name]["weather"] for name, weather in pairs)
        second = sum(weather == labels[name]["also_defensible"] for name, weather in pairs)
        print(f"Weather: {first} of {len(pairs)} {unit} match the label, and {second} more its second choice")
    print(f"Rejected: {sum(bool(caption.rejection) for _, caption in captions)} of {len(captions)} windows")
    ours = cpu_s / len(captions)
    plain = plain_cpu_s(captioner.weights.path, captioner.clip.compute, list(videos.values())[::PLAIN_EVERY])
    print(f"CPU-s a window: {ours:.2f}, against {plain:.2f} for plain generate; ratio {ours / plain:.2f}")


@torch.inference_mode()
def plain_cpu_s(folder: Path, compute: Compute, videos: list[tuple[Proxy, list[Window]]]) -> float:
    """The same model and precision, shown a window's frames whole (no tiles), and asked once."""
    model, processor = load_model(folder, compute)
    with measured() as cost:
        for proxy, (window, *_) in videos:
            inputs = chat_inputs(processor, [list(proxy.rgb(window.frames, window.crop))], PLAIN_PROMPT)
            model.generate(**inputs.to(compute.dtype), max_new_tokens=PLAIN_TOKENS, do_sample=False, use_cache=True)
    return cost.cpu_s / len(videos)


if __name__ == "__main__":
    main()
