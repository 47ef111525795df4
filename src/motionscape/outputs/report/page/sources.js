// A timeline for each video: its spans as thumbnails, why each was dropped, and relevance against the threshold.

const TILE_HEIGHT = 72;
const causeOf = (span) => span.reason && `${span.stage}: ${span.reason}`;

function clipStarting(source, startFrame) {
  const { words, values } = DATA.columns.source;
  return DATA.columns.start_frame.values.indexOf(startFrame, values.indexOf(words.indexOf(source.name)));
}

function showTooltip(event, content) {
  const tooltip = document.getElementById("tooltip");
  tooltip.hidden = !content;
  if (!content) return;
  tooltip.replaceChildren(...content);
  tooltip.style.left = `${clamp(event.clientX - tooltip.offsetWidth / 2, 8, innerWidth - tooltip.offsetWidth - 24)}px`;
  const above = event.clientY - tooltip.offsetHeight - 24;
  tooltip.style.top = `${above > 0 ? above : event.clientY + 24}px`;
}

function spanBlock(source, span, pixelsPerSecond, cause) {
  const clip = span.reason ? null : clipStarting(source, span.start_frame);
  const aspect = span.reason ? source.size[0] / source.size[1] : clipAspect(clip);
  const seconds = span.end_s - span.start_s, width = seconds * pixelsPerSecond;
  const slots = width < 5 ? 0 : clamp(Math.round(width / (TILE_HEIGHT * aspect)), 1, 200);
  const picture = (share) => tile(source, span.start_frame, span.tiles, aspect, clamp(Math.floor(share * span.tiles), 0, span.tiles - 1));
  const verdict = span.reason ?? `kept, ${duration(seconds)}`;
  const colour = span.reason ? stageColour(span.stage) : "var(--accent)";
  const block = el(`a.span${span.reason ? ".dropped" : ""}${cause && cause !== causeOf(span) ? ".aside" : ""}`, {
    href: !span.reason && address("clips", { source: source.name, open: cell("clip_id", clip) }),
    style: { left: `${(100 * span.start_s) / source.seconds}%`, width: `${(100 * seconds) / source.seconds}%`, "--colour": colour },
    onpointermove: (event) => showTooltip(event, [
      picture((event.clientX - block.getBoundingClientRect().left) / block.offsetWidth),
      el("b", { style: { color: colour } }, causeOf(span) ?? verdict),
      el("span", {}, `${clock(span.start_s)} to ${clock(span.end_s)}, from frame ${whole(span.start_frame)}`),
    ]),
    onpointerleave: (event) => showTooltip(event, null),
  },
    el("div.film", {}, Array.from({ length: slots }, (_, slot) => picture((slot + 0.5) / slots))),
    el("div.verdict", {}, width > 40 && verdict));
  return block;
}

function relevanceCurve(points, seconds) {
  const line = points.map(([time, score]) => `${time / seconds},${1 - score}`).join(" L");
  const level = 1 - DATA.threshold;
  return el("svg.curve", { viewBox: "0 -0.05 1 1.1", preserveAspectRatio: "none" },
    el("path.area", { d: `M${points[0][0] / seconds},1 L${line} V1 Z` }), el("path", { d: `M${line}` }),
    el("line", { x1: 0, x2: 1, y1: level, y2: level }));
}

function sourceRow(source, state) {
  const zoom = Number(state.zoom) || 1;
  const timeline = el("div.timeline", { style: { width: `${100 * zoom}%` } });
  const facts = source.fault ? "not readable" : `${source.size.join("×")}  ·  ${duration(source.seconds)}  ·  ${percent(source.kept_s, source.seconds)} kept in ${plural(source.clips, "clip")}`;
  if (!source.fault) load(`sources/${source.id}.js`).then((loaded) => {
    if (!loaded) return timeline.append(el("p.empty", {}, "Its file is missing from the report's folder."));
    const pixelsPerSecond = timeline.offsetWidth / source.seconds;
    timeline.append(el("div.spans", {}, loaded.spans.map((span) => spanBlock(source, span, pixelsPerSecond, state.cause))));
    if (loaded.relevance.length) timeline.append(relevanceCurve(loaded.relevance, source.seconds));
  });
  return el("article.panel.source", {},
    el("div.heading", {}, el("h2", { title: source.name }, source.name), el("span.note", {}, facts)),
    source.fault ? el("p.fault", {}, source.fault) : el("div.scroller", {}, timeline));
}

function showSources(view, state) {
  const list = el("div.sources"), found = el("span.note.found");
  const share = (source) => source.kept_s / (source.seconds || 1);
  const orders = { name: () => 0, "least kept": (a, b) => share(a) - share(b), "most kept": (a, b) => share(b) - share(a), length: (a, b) => b.seconds - a.seconds };
  const update = (change) => {
    remember("sources", Object.assign(state, change));
    const words = (state.search ?? "").toLowerCase();
    const sources = DATA.sources.filter((source) => source.name.toLowerCase().includes(words) && (!state.cause || state.cause in source.dropped_s));
    found.textContent = plural(sources.length, "video");
    endless(list, sources.sort(orders[state.sort] ?? orders.name), 8, (source) => sourceRow(source, state));
  };
  const causes = Object.entries(DATA.tally.dropped_s).flatMap(([stage, reasons]) => Object.keys(reasons).map((reason) => causeOf({ stage, reason })));
  const swatch = (text, colour) => el("span.swatch", { style: { "--colour": colour } }, text);
  view.replaceChildren(
    el("div.tools", {},
      el("input", { type: "search", placeholder: "Search file names", value: state.search, oninput: (event) => update({ search: event.target.value }) }),
      choice("Reason", [["", "Any reason"], ...causes.sort().map((cause) => [cause, cause])], state.cause ?? "", (cause) => update({ cause })),
      choice("Sort", Object.keys(orders).map((name) => [name, `Sort by ${name}`]), state.sort ?? "name", (sort) => update({ sort })),
      choice("Zoom", [1, 4, 16, 64].map((zoom) => [zoom, `Zoom ${zoom}×`]), state.zoom ?? 1, (zoom) => update({ zoom })), found),
    el("div.legend.note", {}, swatch("kept", "var(--accent)"), Object.keys(DATA.tally.dropped_s).map((stage) => swatch(`dropped by ${stage}`, stageColour(stage))),
      DATA.columns.relevance.values[0] !== null && el("span", {}, `The curve is relevance before smoothing; the dashed line is its threshold, ${DATA.threshold}.`)),
    list);
  update({});
}
