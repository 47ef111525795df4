// One clip, playing beside its cameras.

const HEADLINES = [
  ["flow_mean", "Flow", " px"], ["speed_mean", "Speed", " depths/s"], ["turn_rate_mean", "Turning", "°/s"], ["fov_deg", "Field of view", "°"],
  ["pose_error_px", "Pose error", " px"], ["sharpness", "Sharpness", ""], ["brightness", "Brightness", ""], ["relevance", "Relevance", ""],
];
let openViewer = null;

function closeViewer() {
  const video = openViewer?.querySelector("video");
  video?.removeAttribute("src");
  video?.load();
  openViewer?.remove();
  openViewer = null;
  document.querySelector(".card.open")?.classList.remove("open");
}

// Stands in for a <video> where there is none, and steps through the thumbnails.
class Slideshow {
  constructor(clip) {
    Object.assign(this, { clip, node: clipTile(clip), seconds: cell("frames", clip) / cell("fps", clip), paused: false, currentTime: 0 });
  }
  set currentTime(time) {
    Object.assign(this, { from: time, since: performance.now() });
  }
  get currentTime() {
    const time = (this.from + (this.paused ? 0 : (performance.now() - this.since) / 1000)) % this.seconds;
    this.node.style.setProperty("--at", Math.floor((DATA.tiles[this.clip] * time) / this.seconds));
    return time;
  }
  pause() {
    Object.assign(this, { currentTime: this.currentTime, paused: true });
  }
  async play() {
    Object.assign(this, { currentTime: this.currentTime, paused: false });
  }
}

function flowCurve(pairs, frames) {
  const most = Math.max(...pairs.map(([, , flow]) => flow), 1e-6);
  const line = pairs.map(([from, to, flow]) => `${(from + to) / 2 / frames},${1 - flow / most}`);
  const [first, last] = [line[0], line.at(-1)].map((point) => point.split(",")[1]);
  const path = `M0,${first} L${line.join(" L")} L1,${last}`;
  return el("svg.curve", { viewBox: "0 -0.2 1 1.2", preserveAspectRatio: "none" }, el("path.area", { d: `${path} V1 H0 Z` }), el("path", { d: path }));
}

function clipFacts(clip) {
  const source = cell("source", clip), group = cell("duplicate_group", clip);
  const chips = ["weather", "environment", "motion", "split"].flatMap((facet) => FACETS[facet](clip).filter(Boolean).map((word) => el("a.chip", { href: address("clips", { [facet]: word }) }, word)));
  const measure = (name, label, unit = "") => el("div", { title: DATA.meanings[name] }, el("dt", {}, label), el("dd", {}, figure(cell(name, clip)), el("small", {}, unit)));
  const known = (name) => cell(name, clip) !== null && name !== "caption";
  return el("div.facts", {},
    el("div", {},
      el("p.caption", {}, cell("caption", clip) ?? "No caption."),
      el("div.chips", {}, chips, cell("flat_colour", clip) && el("span.chip.warning", {}, "flat colour"),
        group && el("a.chip.warning", { href: address("clips", { search: group }) }, cell("best_copy", clip) ? "best copy" : "lesser copy")),
      el("p.note", {}, el("a", { href: address("sources", { search: source }) }, source),
        `  ·  ${clock(cell("start_s", clip))} to ${clock(cell("end_s", clip))}  ·  ${cell("width", clip)}×${cell("height", clip)} at ${+cell("fps", clip).toFixed(2)} fps`)),
    el("dl.headlines", {}, HEADLINES.filter(([name]) => known(name)).map((each) => measure(...each))),
    el("details", {}, el("summary", {}, "All columns"), el("dl", {}, Object.keys(DATA.columns).filter(known).map((name) => measure(name, name)))));
}

function viewer(clip, onclose) {
  const frames = cell("frames", clip), fps = cell("fps", clip), file = cell("file_name", clip);
  const screen = el("div.screen"), canvas = el("canvas"), hint = el("span.hint"), now = el("span.hint.now");
  const crop = ["x", "y", "width", "height"].map((name) => cell(`crop_${name}`, clip));
  let player, scene, labels = [];
  const withoutVideo = (why) => {
    player = new Slideshow(clip);
    screen.replaceChildren(player.node, el("span.hint", {}, `Thumbnails only: ${why}`));
  };
  const toggle = () => (player.paused ? player.play().catch(() => {}) : player.pause());
  if (file) {
    player = el("video", { src: `../dataset/${file}`, loop: "", autoplay: "", playsinline: "", onclick: toggle, onerror: () => withoutVideo("the video is missing, or this browser can't play it") });
    screen.append(Object.assign(player, { muted: true }));
  } else withoutVideo("this dataset has no video");

  const seek = el("input", { type: "range", min: 0, max: frames - 1, "aria-label": "Frame", oninput: () => {
    player.pause();
    player.currentTime = (Number(seek.value) + 0.5) / fps;
  } });
  const play = el("button.play", { "aria-label": "Play or pause", onclick: toggle });
  const time = el("span.note.time"), track = el("div.seek", { title: "Optical flow over time" }, seek);
  const node = el("article.panel.viewer", {},
    el("div.screens", {}, screen, el("div.screen.space", {}, canvas, hint, now, el("button.close", { "aria-label": "Close", onclick: onclose }, "×"))),
    el("div.transport", {}, play, track, time), clipFacts(clip));

  const name = DATA.scenes[clip];
  load(`scenes/${name.slice(0, 2)}/${name}.js`).then((data) => {
    hint.textContent = data?.cameras ? "Drag to turn, scroll to zoom" : data ? "Poses were off" : "Its file is missing from the report's folder";
    if (data?.cameras) scene = new Scene(canvas, data);
    if (data?.flow.length) track.prepend(flowCurve(data.flow, frames));
    labels = data?.labels ?? [];
  });
  const follow = () => {
    if (!node.isConnected) return;
    const frame = clamp(Math.floor(player.currentTime * fps + 1e-3), 0, frames - 1), seconds = frame / fps;
    scene?.draw(frame, player.readyState >= 2 && { video: player, crop });
    seek.value = frame;
    play.classList.toggle("paused", player.paused);
    time.textContent = `${clock(seconds)} / ${clock(frames / fps)}`;
    now.textContent = labels.filter((label) => label.start_s <= seconds && seconds <= label.end_s).map((label) => spaced(label.label)).join(" · ");
    requestAnimationFrame(follow);
  };
  requestAnimationFrame(follow);
  return (openViewer = node);
}
