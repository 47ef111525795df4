// All clips, to search, filter and sort. The chosen one opens under its row.

const MEASURES = Object.keys(DATA.columns).filter((name) => !DATA.columns[name].words && DATA.columns[name].values.some((value) => typeof value === "number"));
const COPIES = { best: (clip) => cell("best_copy", clip) !== false, grouped: (clip) => cell("duplicate_group", clip) !== null };

// Each word must stand in one of the clip's text columns. A text is searched once, however many clips share it.
function searched(clips, search) {
  const texts = Object.values(DATA.columns).filter((column) => column.words);
  for (const word of search.toLowerCase().split(/\s+/).filter(Boolean)) {
    const hits = texts.map((column) => (column.lower ??= column.words.map((text) => text.toLowerCase())).map((text) => text.includes(word)));
    clips = clips.filter((clip) => texts.some((column, at) => hits[at][column.values[clip]]));
  }
  return clips;
}

function chosenClips(state) {
  let clips = searched(allClips(), state.search ?? "");
  for (const [facet, wordsOf] of Object.entries(FACETS)) if (state[facet]) clips = clips.filter((clip) => wordsOf(clip).includes(state[facet]));
  if (state.source) clips = clips.filter((clip) => cell("source", clip) === state.source);
  if (state.copies in COPIES) clips = clips.filter(COPIES[state.copies]);
  if (MEASURES.includes(state.measure) && (state.min || state.max)) {
    const { values } = DATA.columns[state.measure], least = Number(state.min || -Infinity), most = Number(state.max || Infinity);
    clips = clips.filter((clip) => values[clip] !== null && least <= values[clip] && values[clip] <= most);
  }
  const keys = DATA.columns[state.sort]?.values, sign = state.rising ? 1 : -1;
  return keys ? clips.sort((a, b) => (keys[a] === null) - (keys[b] === null) || sign * (keys[a] - keys[b])) : clips;
}

function csv(clips) {
  // The apostrophe keeps a spreadsheet from running text as a formula.
  const field = (value) => (typeof value === "string" ? `"${(/^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : value).replaceAll('"', '""')}"` : String(value ?? ""));
  const names = Object.keys(DATA.columns);
  const rows = [names, ...clips.map((clip) => names.map((name) => cell(name, clip)))];
  return new Blob(["\ufeff", ...rows.map((row) => `${row.map(field).join(",")}\r\n`)], { type: "text/csv" });
}

function card(clip, measure, onclick) {
  const picture = clipTile(clip), value = cell(measure, clip);
  picture.onpointermove = (event) => {
    const share = (event.clientX - picture.getBoundingClientRect().left) / picture.offsetWidth;
    picture.style.setProperty("--at", clamp(Math.floor(share * DATA.tiles[clip]), 0, DATA.tiles[clip] - 1));
  };
  picture.append(el("span.badge", {}, duration(cell("seconds", clip))));
  if (cell("best_copy", clip) === false) picture.append(el("span.badge.warning", {}, "lesser copy"));
  const motion = FACETS.motion(clip).join(", ");
  return el("button.card", { "data-clip": cell("clip_id", clip), onclick }, picture,
    el("span.words", {}, cell("caption", clip) ?? motion),
    el("span.note", {}, el("span.name", {}, cell("source", clip)), value !== null && el("span", {}, `${spaced(measure)} ${figure(value)}`)));
}

function showGallery(view, state) {
  const grid = el("div.grid"), found = el("span.note.found");
  let clips, showTo;
  const open = (clip) => {
    closeViewer();
    remember("clips", Object.assign(state, { open: clip === undefined ? "" : cell("clip_id", clip) }));
    if (clip === undefined) return;
    showTo(clips.indexOf(clip) + 12);
    const chosen = grid.children[clips.indexOf(clip)];
    chosen.classList.add("open");
    chosen.after(viewer(clip, () => open()));
    openViewer.scrollIntoView({ block: "nearest" });
  };
  const update = (change) => {
    closeViewer();
    remember("clips", Object.assign(state, { open: "" }, change));
    clips = chosenClips(state);
    found.textContent = `${plural(clips.length, "clip")}, ${duration(sum(clips.map((clip) => cell("seconds", clip))))}`;
    const measure = MEASURES.includes(state.sort) ? state.sort : state.measure;
    showTo = endless(grid, clips, 48, (clip) => card(clip, measure, () => open(state.open === cell("clip_id", clip) ? undefined : clip)));
    if (!clips.length) grid.append(el("p.empty", {}, CLIP_COUNT ? "No clip matches." : "No clips were kept. The overview says why."));
  };
  onkeydown = (event) => {
    if (!openViewer || event.target.matches("input, select") || event.altKey || event.metaKey) return;
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const at = clips.findIndex((clip) => cell("clip_id", clip) === state.open);
    if (event.key === "Escape") open();
    else if (step) open(clips[clamp(at + step, 0, clips.length - 1)]);
  };

  if (!MEASURES.includes(state.measure)) state.measure = MEASURES.includes("flow_mean") ? "flow_mean" : "seconds";
  const menu = (key, options) => choice(key, options, state[key] ?? "", (value) => update({ [key]: value }));
  const field = (key, attributes) => el("input", { "aria-label": key, value: state[key], oninput: (event) => update({ [key]: event.target.value }), ...attributes });
  const facetMenu = (facet) => counted(facet).length > 0 && menu(facet, [["", `Any ${facet}`], ...counted(facet).slice(0, 300).map(([word, count]) => [word, `${word} (${whole(count)})`])]);
  const arrow = () => (state.rising ? "↑" : "↓");
  const download = () => el("a", { href: URL.createObjectURL(csv(clips)), download: "clips.csv" }).click();
  view.replaceChildren(
    el("div.tools", {},
      field("search", { type: "search", placeholder: "Search captions, file names and your own columns" }), Object.keys(FACETS).map(facetMenu)),
    el("div.tools", {},
      el("span.joined", {}, menu("measure", MEASURES.map((name) => [name, spaced(name)])), ["min", "max"].map((end) => field(end, { type: "number", step: "any", placeholder: end }))),
      menu("copies", [["", "All copies"], ["best", "Best copies"], ["grouped", "Only duplicates"]]),
      el("span.joined", {}, menu("sort", [["", "Sort by source"], ...[...MEASURES, "duplicate_group"].map((name) => [name, `Sort by ${spaced(name)}`])]),
        el("button", { "aria-label": "Reverse the order", onclick: (event) => { update({ rising: state.rising ? "" : "1" }); event.target.textContent = arrow(); } }, arrow())),
      state.source && el("button.pinned", { onclick: (event) => { event.target.remove(); update({ source: "" }); } }, `${state.source}  ×`),
      found, el("button", { onclick: download }, "Save as CSV")),
    grid);
  const wanted = state.open;
  update({});
  open(clips.find((clip) => cell("clip_id", clip) === wanted));
}
