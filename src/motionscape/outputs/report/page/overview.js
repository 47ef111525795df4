// The funnel from footage in to footage kept, and what the kept clips are like.

const panel = (kind, title, note, ...body) => el(`article.panel${kind}`, {}, el("h2", {}, title), note && el("p.note", {}, note), ...body);
const absent = (why) => el("p.empty", {}, CLIP_COUNT ? why : "No clips were kept.");

function bar({ label, value, from = 0, share, colour, href, kind = "" }) {
  return el(`${href ? "a" : "div"}.bar${kind}`, { href, title: label },
    el("span.label", {}, label),
    el("span.track", {}, el("i", { style: { left: `${100 * from}%`, width: `${100 * share}%`, ...(colour && { background: colour }) } })),
    el("span.value", {}, value));
}

function funnel(total) {
  const order = Object.keys(STAGE_COLOURS);
  const stages = Object.entries(DATA.tally.dropped_s).sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
  const row = (stage, seconds, rest) => el("div.step", {}, el("span.stage", { style: { color: stageColour(stage) } }, stage),
    bar({ value: [duration(seconds), el("small", {}, percent(seconds, total))], share: seconds / (total || 1), ...rest }));
  let left = total;
  const drops = stages.flatMap(([stage, reasons]) =>
    Object.entries(reasons).sort((a, b) => b[1] - a[1]).map(([reason, seconds], place) => {
      left -= seconds;
      const href = address("sources", { cause: `${stage}: ${reason}` });
      return row(place ? "" : stage, seconds, { label: reason, from: left / total, colour: stageColour(stage), href });
    }));
  return [
    row("", total, { label: "Footage in", colour: "var(--faint)", kind: ".strong" }),
    drops,
    row("", DATA.tally.kept_s, { label: "Kept", kind: ".strong", href: "#clips" }),
  ];
}

function distribution(facet, why, most = 8) {
  const counts = counted(facet);
  if (!counts.length) return absent(why);
  const row = (label, count, href) => bar({ label, href, share: Math.min(1, count / counts[0][1]), value: [whole(count), el("small", {}, percent(count, CLIP_COUNT))] });
  const rest = counts.slice(most);
  return [
    counts.slice(0, most).map(([word, count]) => row(word, count, address("clips", { [facet]: word }))),
    rest.length > 0 && el("p.note", {}, `and ${plural(rest.length, "other")}`),
  ];
}

function histogram(name, unit, why) {
  const values = Float64Array.from(DATA.columns[name].values.filter((value) => value !== null)).sort();
  if (!values.length) return absent(why);
  const rough = (values[Math.ceil(0.99 * (values.length - 1))] || 1) / 23;
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const counts = Array(Math.floor((23 * rough) / step) + 1).fill(0);
  for (const value of values) counts[Math.min(Math.floor(value / step), counts.length - 1)]++;
  const tallest = Math.max(...counts);
  return el("div.histogram", {}, counts.map((count, bin) => {
    const [min, max] = [bin, bin + 1].map((edge) => String(+(edge * step).toPrecision(6)));
    const isLast = bin === counts.length - 1;
    const title = `${isLast ? `${min} or more` : `${min} to ${max}`} ${unit}: ${plural(count, "clip")}`;
    return el("a", { title, href: address("clips", { measure: name, min, max: isLast ? "" : max }) },
      el("i", { style: { height: count ? `max(2px, ${(100 * count) / tallest}%)` : 0 } }), bin % (counts.length > 14 ? 4 : 2) === 0 && el("span", {}, min));
  }));
}

function flowBesidePublished() {
  const flows = DATA.columns.flow_mean.values.filter((flow) => flow !== null);
  if (!flows.length) return absent("Flow was not measured.");
  const yours = "This dataset";
  const means = Object.entries({ ...DATA.published, [yours]: sum(flows) / flows.length }).sort((a, b) => b[1] - a[1]);
  return [
    means.map(([name, mean]) => bar({
      label: name === "MotionScape" ? "MotionScape paper" : name, value: mean.toFixed(1), share: mean / means[0][1],
      ...(name === yours ? { kind: ".strong" } : { colour: "var(--faint)" }),
    })),
    el("p.note", {}, `The published means come from raft_small, and yours from ${DATA.columns.flow_estimator.words.join(", ")}.`),
  ];
}

function exportsTable() {
  const rows = Object.entries(DATA.exports).map(([name, made]) => {
    const leftOut = Object.entries({ "filtered out": made.filtered_out, ...made.unusable }).filter(([, count]) => count);
    const listed = (pairs) => pairs.map(([what, count]) => `${whole(count)} ${what}`).join(", ") || "–";
    return [name, listed(Object.entries(made.windows)), duration(made.seconds), whole(made.clips), listed(leftOut)];
  });
  const filter = Object.values(DATA.exports)[0]?.filter;
  return rows.length > 0 && panel(".full", "Exports", filter && `Filter: ${filter}`,
    el("table", {}, el("tr", {}, ["Format", "Windows", "Length", "Clips used", "Clips left out"].map((text) => el("th", {}, text))),
      rows.map((row) => el("tr", {}, row.map((text) => el("td", {}, text))))));
}

function highlights() {
  const count = Math.min(CLIP_COUNT, 6);
  const clips = Array.from({ length: count }, (_, place) => Math.floor(((place + 0.5) * CLIP_COUNT) / count));
  const link = (clip) => address("clips", { source: CLIP_COUNT > 48 && cell("source", clip), open: cell("clip_id", clip) });
  return count > 0 && el("div.full.highlights", {}, clips.map((clip) => el("a", { href: link(clip), title: cell("caption", clip) ?? cell("source", clip) }, clipTile(clip))));
}

function showOverview(view) {
  if (view.hasChildNodes()) return;
  const { kept_s: kept, dropped_s: dropped, unreadable } = DATA.tally;
  const total = kept + sum(Object.values(dropped).flatMap(Object.values));
  const faults = Object.keys(unreadable).length;
  const repeats = DATA.columns.best_copy.values.filter((isBest) => isBest === false).length;
  const stat = (value, label, href) => el("a.panel.stat", { href }, el("b", {}, value), el("span", {}, label));
  view.append(el("div.panels", {},
    stat(duration(total), `in ${plural(DATA.sources.length, "video")}${faults ? `, ${whole(faults)} unreadable` : ""}`, "#sources"),
    stat(duration(kept), `kept, ${percent(kept, total)} of the footage`, "#clips"),
    stat(whole(CLIP_COUNT), CLIP_COUNT === 1 ? "clip" : `clips, ${duration(kept / (CLIP_COUNT || 1))} on average`, "#clips"),
    stat(DATA.columns.best_copy.values[0] === null ? "–" : whole(repeats), "lesser copies of another clip", address("clips", { copies: "grouped", sort: "duplicate_group" })),
    highlights(),
    panel(".full.funnel", "Where the footage went", "Every frame is in one clip or was dropped for one reason. Choose a reason to see those spans.", funnel(total)),
    panel("", "Resolution", "", distribution("resolution")),
    panel("", "Weather", "", distribution("weather", "Captions were off.")),
    panel("", "Environment", "", distribution("environment", "Captions were off.")),
    panel(".half", "Optical flow beside published datasets", "Mean over clips, in pixels at 854×480 and 5 fps", flowBesidePublished()),
    panel(".half", "Optical flow of each clip", "Clips by mean flow, in pixels", histogram("flow_mean", "px", "Flow was not measured.")),
    panel("", "Camera motion", "", distribution("motion", "Poses were off.")),
    panel("", "Clip length", "Clips by seconds", histogram("seconds", "s")),
    panel("", "Splits", "A video and all that is tied to it stay together.", distribution("split")),
    exportsTable()));
  load("experiments.js").then((names) => names?.length && view.firstChild.append(panel(".full", "Experiments", "",
    el("div.chips", {}, names.map((name) => el("a.button", { href: `../experiments/${encodeURIComponent(name)}/index.html` }, spaced(name)))))));
}
