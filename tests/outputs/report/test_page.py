"""The report, opened from disk in headless Chromium."""

import csv
import shutil

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from support import numbered
from support.datasets import Footage, add_video, build, contents, publish, settings

from motionscape.api import open_dataset
from motionscape.core.layout import Layout
from motionscape.core.store import Store
from motionscape.outputs.report.scripts import link_experiments
from motionscape.outputs.report.stage import write_report
from motionscape.records.segments import Segmentation
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.sources.source import Source
from motionscape.stages.ingest.stage import write_unreadable
from motionscape.stages.spans.stage import join_stages
from motionscape.timeline import Rejection, Span

NAME = '=1+1 <img src=x> & "é" #50%.mp4'
CAPTION = "A sign says </script><b>Stop</b> /* include base.js */ <!--."
COUNTED = Footage("counted.mp4", Flight(3, numbered.SIZE, seconds=2.5, motion=Motion(yaw_dps=20)), skip=7)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    layout, config = Layout(tmp_path_factory.mktemp("report #1")), settings()
    # Its clip starts and ends between key frames, and so mixes copied frames with encoded ones.
    counted = numbered.write(layout.root / "counted.mp4", numbered.pictures(75), options={"preset": "medium"})
    odd = Footage(NAME, Flight(1, (128, 72), fps=10, seconds=1), scenes=(CAPTION,), weather="foggy")
    sources = [add_video(layout, COUNTED, config, counted), add_video(layout, odd, config), Source("broken.mp4")]
    files = layout.video(sources[-1].id)
    write_unreadable(files, "the file is empty")
    Segmentation([], [Rejection(Span(0, 0), "ingest", "the file is empty")]).save(files.segments)
    join_stages(files, settings(caption={"enabled": False}, flow={"enabled": False}), Store(layout.store))
    publish(layout, sources, config)
    for source in sources:
        layout.video(source.id).proxy.unlink()
    write_report(layout, sources, config)
    return layout, sources


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Fails the test if the page meets an error, misses a file or reaches for the network."""
    page, faults = browser.new_page(offline=True, viewport={"width": 1000, "height": 900}), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or faults.append(request.url)
    )

    def go(layout, view=""):
        page.goto(f"{(layout.report / 'index.html').as_uri()}#{view}")
        return page

    yield go
    page.close()
    assert not faults


def test_the_funnel_leads_to_the_spans_and_a_span_to_its_clip(run, visit):
    (run[0].experiments / "flow_statistics").mkdir(parents=True)
    (run[0].experiments / "flow_statistics" / "index.html").touch()
    link_experiments(run[0])
    page = visit(run[0])
    expect(page.locator(".funnel .bar")).to_have_text(["Footage in3.5 s100%", "not a flight0.2 s7%", "Kept3.3 s93%"])
    expect(page.locator(".bar", has_text="This dataset")).to_contain_text(f"{(40 + 4) / 2}")
    expect(page.locator(".bar", has_text="foggy")).to_contain_text("50%")
    expect(page.get_by_text("flow statistics")).to_have_attribute("href", "../experiments/flow_statistics/index.html")

    page.get_by_text("not a flight").click()
    expect(page.locator(".source h2")).to_have_text(["counted.mp4"])
    expect(page.locator(".verdict")).to_have_text(["not a flight", "kept, 2.3 s"])
    page.wait_for_function("[...document.querySelectorAll('.span img')].every((image) => image.naturalWidth)")
    page.locator(".span").last.click()
    expect(page.locator(".viewer .caption")).to_contain_text("turns right")


def test_the_camera_follows_the_video_frame_by_frame(run, visit):
    page = visit(run[0], "clips?search=counted")
    page.locator(".card").click()
    page.wait_for_function("document.querySelector('canvas').dataset.frame > 25")
    path = open_dataset(run[0].root, "source == 'counted.mp4'")[0].cameras.cam_to_world[:, :3, 3]
    for frame in 67, 3, 40, 16, 17:
        page.get_by_label("Frame").fill(str(frame))
        expect(page.locator("canvas")).to_have_attribute("data-frame", str(frame))
        page.wait_for_function("!document.querySelector('video').seeking")
        shown = cv2.imdecode(np.frombuffer(page.locator("video").screenshot(), np.uint8), cv2.IMREAD_COLOR)
        margin = round((shown.shape[1] - len(shown) * numbered.SIZE[0] / numbered.SIZE[1]) / 2)
        assert numbered.read_number(shown[:, margin:-margin]) == COUNTED.skip + frame
        place = np.array(page.locator("canvas").get_attribute("data-place").split(","), float)
        assert np.linalg.norm(place) == pytest.approx(np.linalg.norm(path[frame]), rel=1e-3)
        assert abs(place[1]) < 1e-4, "a level flight is drawn level"


def test_the_gallery_searches_filters_and_sorts(run, visit):
    page = visit(run[0], "clips")
    names = page.locator(".card .name")
    page.get_by_label("sort", exact=True).select_option("flow_mean")
    expect(names).to_have_text(["counted.mp4", NAME])
    page.get_by_label("Reverse the order").click()
    expect(names).to_have_text([NAME, "counted.mp4"])
    page.get_by_label("min").fill("10")
    expect(names).to_have_text(["counted.mp4"])
    page.get_by_label("min").fill("")
    page.get_by_label("search").fill("VILLAGE sun")
    expect(names).to_have_text(["counted.mp4"])
    page.get_by_label("weather").select_option("foggy")
    expect(page.locator(".grid")).to_have_text("No clip matches.")


def test_names_and_captions_stay_text_in_the_page_and_the_csv(run, visit):
    page = visit(run[0], "sources")
    expect(page.locator(".source h2")).to_have_text([NAME, "broken.mp4", "counted.mp4"])
    expect(page.locator(".fault")).to_have_text("the file is empty")
    page.locator(".span").first.click()
    expect(page.locator(".viewer .caption")).to_contain_text(CAPTION)
    with page.expect_download() as download:
        page.get_by_text("Save as CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["source"], row["frames"]) == (f"'{NAME}", "10") and row["caption"].startswith(CAPTION)


def test_it_works_with_no_video_and_every_stage_off_and_drops_what_is_stale(tmp_path, visit):
    config = settings(clips={"videos": False}, **{stage: {"enabled": False} for stage in ("caption", "pose", "flow")})
    layout, sources = build(tmp_path, [Footage(f"{n}.mp4", Flight(n, (96, 54), 10, 1)) for n in (1, 2)], config)
    write_report(layout, sources, config)
    page = visit(layout)
    expect(page.get_by_text("Captions were off.")).to_have_count(2)
    page.locator(".highlights a").first.click()
    expect(page.locator(".viewer")).to_contain_text("this dataset has no video")
    expect(page.locator(".viewer")).to_contain_text("Poses were off")

    publish(layout, [], config)
    write_report(layout, [], config)
    assert set(contents(layout.report)) == {".files", "index.html", "experiments.js"}
    page.reload()
    expect(page.locator(".grid")).to_contain_text("No clips were kept.")
    expect(visit(layout, "overview").locator(".funnel")).to_contain_text("Kept0.0 s")
