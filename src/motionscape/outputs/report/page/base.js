// The data, and what all views are built from. Text only ever enters the page as text nodes or attribute values.

const DATA = JSON.parse(document.getElementById("data").textContent);
const CLIP_COUNT = DATA.tiles.length;
const SOURCE_NAMED = new Map(DATA.sources.map((source) => [source.name, source]));
const STAGE_COLOURS = {
  download: "#8b93a7", ingest: "#8b93a7", relevance: "#f2789f", shots: "#f5b85a", segments: "#e58a5c",
  captions: "#b592f5", trajectories: "#62a8f7", spans: "#d8c98a",
};
const stageColour = (stage) => STAGE_COLOURS[stage] ?? "#8b93a7";

function cell(name, clip) {
  const { words, values } = DATA.columns[name];
  return words && values[clip] !== null ? words[values[clip]] : values[clip];
}
const allClips = () => Array.from({ length: CLIP_COUNT }, (_, clip) => clip);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const clamp = (number, least, most) => Math.min(Math.max(number, least), most);

function resolution(clip) {
  const [short, long] = [cell("width", clip), cell("height", clip)].sort((a, b) => a - b);
  const lines = Math.max(short, (long * 9) / 16) * 1.03; // a wide film is named by its width
  const classes = [[4320, "8K"], [2160, "4K"], [1440, "1440p"], [1080, "1080p"], [720, "720p"], [480, "480p"]];
  return classes.find(([least]) => lines >= least)?.[1] ?? "under 480p";
}

// A clip's words under each heading by which clips are counted and filtered.
const FACETS = {
  weather: (clip) => [cell("weather", clip)],
  environment: (clip) => [cell("environment", clip)?.toLowerCase()],
  motion: (clip) => cell("motion_tags", clip)?.split(" ").map(spaced) ?? [],
  resolution: (clip) => [resolution(clip)],
  split: (clip) => [cell("split", clip)],
};
const facetCounts = {};
function counted(facet) {
  if (!facetCounts[facet]) {
    const counts = new Map();
    for (let clip = 0; clip < CLIP_COUNT; clip++)
      for (const word of FACETS[facet](clip)) if (word) counts.set(word, (counts.get(word) ?? 0) + 1);
    facetCounts[facet] = [...counts].sort((a, b) => b[1] - a[1]);
  }
  return facetCounts[facet];
}

const spaced = (name) => name.replaceAll("_", " ");
const whole = new Intl.NumberFormat("en").format;
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;
const figure = (value) => (typeof value !== "number" ? String(value ?? "–") : Number.isInteger(value) ? whole(value) : threeDigits(value));
const plural = (count, thing) => `${whole(count)} ${thing}${count === 1 ? "" : "s"}`;
const percent = (part, total) => (part > 0 && part < total / 200 ? "<1%" : `${Math.round((100 * part) / (total || 1))}%`);

function duration(seconds) {
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${(seconds / 60).toFixed(1)} min` : `${whole(+(seconds / 3600).toFixed(1))} h`;
}

function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

// el("a.class", {href, onclick, style: {…}}, children…)
function el(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const isSvg = ["svg", "path", "line"].includes(tag);
  const node = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") for (const [key, each] of Object.entries(value)) node.style.setProperty(key, each);
    else if (name.startsWith("on")) node[name] = value;
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

function choice(label, options, value, onchange) {
  const menu = el("select", { "aria-label": label, onchange: () => onchange(menu.value) },
    options.map(([key, text]) => el("option", { value: key }, text)));
  menu.value = value;
  return menu;
}

// One thumbnail out of a span's strip, filling its box.
function tile(source, startFrame, count, aspect, at = Math.floor(count / 2)) {
  return el("div.tile", { style: { "--count": count, "--aspect": aspect, "--at": at } },
    el("img", { loading: "lazy", alt: "", src: `thumbnails/${source.id}/${startFrame}.jpg` }));
}
const clipAspect = (clip) => cell("crop_width", clip) / cell("crop_height", clip);
const clipTile = (clip) => tile(SOURCE_NAMED.get(cell("source", clip)), cell("start_frame", clip), DATA.tiles[clip], clipAspect(clip));

// Resolves to what the script delivers, or to null if its file is gone.
function load(path) {
  return new Promise((resolve) => {
    const script = el("script", { src: path, onload: () => script.remove(), onerror: () => resolve(null) });
    script.resolve = resolve;
    document.head.append(script);
  });
}
function deliver(value) {
  document.currentScript.resolve(value);
}

// Adds a page of items whenever the end of the list comes near. Returns a function that shows up to a position.
function endless(list, items, pageSize, draw) {
  let shown = 0;
  const showTo = (end) => {
    list.append(...items.slice(shown, end).map(draw));
    shown = Math.max(shown, end);
    list.watcher.disconnect();
    if (shown < items.length) list.watcher.observe(list.lastChild);
  };
  list.watcher?.disconnect();
  list.watcher = new IntersectionObserver((seen) => seen.some((each) => each.isIntersecting) && showTo(shown + pageSize), { rootMargin: "600px" });
  list.replaceChildren();
  showTo(pageSize);
  return showTo;
}

const VIEWS = { overview: showOverview, sources: showSources, clips: showGallery };

// The address holds the view and its filters, as in #clips?weather=sunny, so that links and Back work.
const address = (view, values) => `#${view}?${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;
const remember = (view, values) => history.replaceState(null, "", address(view, values));

function route() {
  const [name, query] = location.hash.slice(1).split("?");
  const current = Object.hasOwn(VIEWS, name) ? name : "overview";
  closeViewer();
  document.getElementById("tooltip").hidden = true;
  for (const view of Object.keys(VIEWS)) {
    document.getElementById(`${view}-view`).hidden = view !== current;
    document.querySelector(`nav a[href="#${view}"]`).ariaCurrent = view === current ? "page" : null;
  }
  scrollTo(0, 0);
  VIEWS[current](document.getElementById(`${current}-view`), Object.fromEntries(new URLSearchParams(query)));
}

function start() {
  const totals = [plural(CLIP_COUNT, "clip"), duration(DATA.tally.kept_s), plural(DATA.sources.length, "video")];
  document.getElementById("totals").textContent = totals.join("  ·  ");
  route();
}
