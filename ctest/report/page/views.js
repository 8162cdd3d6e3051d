// The sections of the page, from the data that html.cpp writes.

/**
 * @typedef {{node: string, device: string, model: string, properties: Object<string, any>,
 *            suites: [string, number, number, number][], failures: [string, string][], notes: [string, number][],
 *            withSeries: [string, Object<string, any>][], cases: ?number[][]}} Card
 * @typedef {ReturnType<typeof caseOf>} Case
 */

const data = JSON.parse(document.getElementById("data").textContent);
const mostRows = 200;

/** @param {string} property */
const unitOf = (property) => data.properties[property].unit.replace(/^us$/, "µs");

/** @param {string} property */
const isSeries = (property) => data.properties[property]?.series === true;

/** @param {Card} card */
const labelOf = (card) => `${card.node} ${card.device}`.trim();

/** @param {string} id @param {string} title @param {...(Child | Child[])} children */
const section = (id, title, ...children) => html("section", {id}, html("h2", {}, title), ...children);

/** @param {Card} card @param {1 | 2 | 3} column passed, failed or skipped */
const countOf = (card, column) => card.suites.reduce((sum, suite) => sum + suite[column], 0);

/** The property that holds a card's peak in each precision or format. */
const peakNames = {
  d: "peak_gflops_d", s: "peak_gflops_s", z: "peak_gflops_d", c: "peak_gflops_s", tf32: "peak_gflops_tf32",
  f16: "peak_gflops_16", bf16: "peak_gflops_16", e4m3: "peak_gflops_8", e5m2: "peak_gflops_8", i8: "peak_gflops_8",
};

/** A case's share is that of the memory limit or of the arithmetic peak, whichever is nearer. @param {Card} card */
function caseOf(card, [id, status, ...figures]) {
  const [name, ...facts] = data.facts[id];
  const {routine, implementation, precision, output, m, n, k, batch, layout, inputs, arithmetic} =
    Object.fromEntries(data.factNames.map((property, i) => [property, facts[i]]));
  const sizes = [m, n, k].filter((size) => size !== null);
  const figure = (property) => figures[data.figureNames.indexOf(property)];
  const [time, gflops] = [figure("time_us"), figure("gflops")];
  const copy = card.properties.copy_gbytes_per_s;
  const peak = card.properties[peakNames[arithmetic ?? precision]];
  const memory = figure("memory_limit_us") / time || figure("gbytes_per_s") / copy || 0;
  const share = Math.max(memory, gflops / peak || 0);
  const [ratio, limit] = [figure("error_ratio"), figure("error_limit")];
  return {
    name, routine, implementation, precision, output, peak, time, gflops, cpuTime: figure("cpu_time_us"),
    status: ["passed", "failed", "skipped"][status],
    size: Math.max(0, ...sizes),
    square: sizes.every((size) => size === sizes[0]),
    batch: String(batch ?? ""),
    plain: layout === null && ["uniform", "fast"].includes(inputs ?? "uniform"),
    fast: inputs === "fast",
    share: implementation && time && share ? share : null,
    error: ratio === null ? null : ratio && ratio / limit,
  };
}

function verdict() {
  const total = (column) => data.cards.reduce((sum, card) => sum + countOf(card, column), 0).toLocaleString("en");
  const distinct = (name) => [...new Set(data.cards.map((card) => card.properties[name]).filter(Boolean))].slice(0, 4).join(", ");
  const facts = [["", "gpu_name"], ["tier ", "tier"], ["driver ", "driver_version"], ["cuBLAS ", "cublas_version"], ["assay ", "assay_version"]]
    .filter(([, name]) => distinct(name)).map(([label, name]) => label + distinct(name));
  document.title = `assay: ${data.verdict.sentence}`;
  return [html("h1", {class: data.verdict.outcome}, data.verdict.sentence),
          ...(data.verdict.remarks ? [html("p", {}, data.verdict.remarks)] : []),
          html("p", {class: "faint"}, [`${total(1)} passed, ${total(2)} failed, ${total(3)} skipped`, ...facts].join(" · "))];
}

function suspects() {
  return data.suspects.length > 0 && section("suspects", "Cards and nodes to look at",
    table(["Card or node", "Is", "Because"],
          data.suspects.map(([, , title, kind, cause]) => [title, html("span", {class: "wrong"}, kind), cause])));
}

function failures() {
  const all = data.cards.flatMap((card) => card.failures.map(([name, message]) => ({card, name, message})));
  const failed = data.cards.reduce((sum, card) => sum + countOf(card, 2), 0);
  const entry = ({card, name, message}, index) => {
    const at = message.lastIndexOf("\nreplay: ");
    const end = at < 0 ? -1 : (message + "\n").indexOf("\n", at + 1);
    return html("details", index < 3 ? {open: ""} : {},
      html("summary", {}, html("span", {class: "wrong"}, name), ` on ${labelOf(card)}`),
      at >= 0 && html("pre", {class: "replay", title: "The command that replays this case"}, message.slice(at + 9, end)),
      html("pre", {}, at < 0 ? message : message.slice(0, at) + message.slice(end)));
  };
  return failed > 0 && section("failures", "Failures", html("div", {class: "scroll"}, all.slice(0, 1000).map(entry)),
    failed > Math.min(all.length, 1000) && html("p", {class: "faint"}, `The JUnit files hold all ${failed}.`));
}

function grid() {
  const suites = [...new Set(data.cards.flatMap((card) => card.suites.map(([name]) => name)))].sort();
  const suspect = new Set(data.suspects.map(([node, device]) => `${node} ${device}`.trim()));
  const isBad = (card) => countOf(card, 2) > 0 || suspect.has(labelOf(card));
  const cell = (card, name) => {
    const [, passed, failed, skipped] = card.suites.find((suite) => suite[0] === name) ?? [];
    if (passed === undefined) return "";
    const title = `${passed} passed, ${failed} failed, ${skipped} skipped`;
    if (failed > 0) return html("td", {class: "bad", title}, `✗ ${failed}`);
    return passed > 0 ? html("td", {class: "good", title}, String(passed)) : html("td", {class: "doubt", title}, "skip");
  };
  const row = (card) => [
    html("td", {class: isBad(card) ? "wrong" : "", title: `${card.model} ${card.properties.gpu_uuid ?? ""}`}, labelOf(card)),
    ...suites.map((name) => cell(card, name))];
  const notes = groupBy(data.cards.flatMap((card) =>
    [...card.notes, ...(card.properties.warning ? [[`with a warning: ${card.properties.warning}`, 1]] : [])]), (note) => note[0]);
  return section("grid", "Routines by device",
    table(["", ...suites.map((name) => name.toLowerCase())],
          [...data.cards.filter(isBad), ...data.cards.filter((card) => !isBad(card))].map(row), "grid"),
    html("ul", {class: "faint"}, [...notes].slice(0, 30).map(([text, same]) =>
      html("li", {}, `${same.reduce((sum, note) => sum + note[1], 0)} ${text}`))));
}

function comparison() {
  return data.comparison && section("comparison", "Against the baseline", html("p", {}, `${data.comparison.tally}.`),
    html("ul", {}, data.comparison.changes.map((change) => html("li", {}, change))),
    data.comparison.differences.length > 0 && table(["Device", "Case", "Change"], data.comparison.differences.map(
      ([device, name, text, fails]) => [device, name, html("span", {class: fails ? "wrong" : ""}, text)])));
}

/** `host` comes from the node's CPU results, or else from the CPU time beside a case. @param {Case[]} cases */
function rates(cases, /** @type {Case[]} */ onCpu) {
  const usable = (item) => item.plain && item.gflops > 0 && item.size > 0 && (item.square || item.routine === "pow");
  const points = [...cases, ...onCpu].filter(usable);
  const hasHost = new Set(points.filter((item) => item.implementation === "host").map((item) => item.routine));
  for (const item of cases.filter((one) => usable(one) && one.cpuTime && !hasHost.has(one.routine))) {
    points.push({...item, implementation: "host", gflops: item.gflops * item.time / item.cpuTime});
  }
  if (points.length === 0) return null;

  // The batch that fills a card differs with the size, so batches that few sizes have are taken together.
  const batches = [...groupBy(points.filter((item) => item.batch && !item.output), (item) => item.batch)];
  const shared = batches.filter(([, items]) => new Set(items.map((item) => item.size)).size > 4).sort((a, b) => b[1].length - a[1].length)
    .map(([batch]) => batch);
  const kindOf = (item) => shared.includes(item.batch) ? item.batch : "the others";
  const line = ([name, items]) => ({name, points: [...groupBy(items, (item) => item.size)]
    .map(([size, same]) => [size, median(same.map((item) => item.gflops))]).sort((a, b) => a[0] - b[0])});
  const titleOf = (item) => item.output ? `${item.routine}, ${item.precision} to ${item.output}${item.fast ? ", fast" : ""}` : item.routine;
  // A product in a narrow format can come near the tensor cores' peak, so its chart shows that.
  const peakOf = (items) => groupBy(items.filter((item) => item.output && item.peak).map((item) => ({...item, gflops: item.peak})), () => "peak");
  const draw = (precision, batch) => {
    const chosen = points.filter((item) => item.precision === precision && (!item.batch || item.output || kindOf(item) === batch));
    return [legend([...chosen.map((item) => item.implementation), ...peakOf(chosen).keys()]),
      html("div", {class: "charts"}, [...groupBy(chosen, titleOf)].map(([title, items]) =>
        lineChart(title, [...groupBy(items, (item) => item.implementation), ...peakOf(items)].map(line),
                  {x: "size", y: unitOf("gflops"), log: true})))];
  };
  return section("rates", "Rate against size", chooser({
    Precision: Object.keys(peakNames).filter((precision) => points.some((item) => item.precision === precision)),
    Batch: batches.length > shared.length || shared.length === 0 ? [...shared, "the others"] : shared}, draw));
}

/** @param {Case[]} cases */
function shares(cases) {
  const charts = [stripChart("Share of the card's limit, in memory or arithmetic", cases, (item) => item.share),
                  stripChart("Error, as a share of its limit; the rest is headroom", cases, (item) => item.error)].filter(Boolean);
  return charts.length > 0 && section("shares", "Speed and error, case by case", legend(cases.map((item) => item.implementation)),
    html("div", {class: "charts", style: "grid-template-columns:repeat(auto-fill,minmax(min(100%,480px),1fr))"}, charts));
}

/** @param {Case[]} cases */
function caseTable(cases) {
  const orders = {
    "least headroom": (item) => -(item.error ?? -1),
    "furthest from the limit": (item) => item.share ?? 9,
    "nearest to the limit": (item) => -(item.share ?? 0),
    "longest": (item) => -item.time,
  };
  const percent = (share) => share === null ? "" : share > 1e4 ? "∞" : `${short(100 * share)}%`;
  return section("cases", "Cases", chooser({Name: null, Order: Object.keys(orders)}, (text, order) => {
    const words = text.toLowerCase().split(" ");
    const found = cases.filter((item) => words.every((word) => item.name.toLowerCase().includes(word)))
      .sort((a, b) => orders[order](a) - orders[order](b) || 0);
    return [table(["Case", "Result", unitOf("time_us"), unitOf("gflops"), "Of the card's limit", "Error of its limit"], found.slice(0, mostRows).map((item) =>
      [item.name, html("span", {class: item.status === "failed" ? "wrong" : ""}, item.status), short(item.time), short(item.gflops),
       percent(item.share), percent(item.error)]), "figures"),
      html("p", {class: "faint"}, `${Math.min(found.length, mostRows)} of ${found.length} cases`)];
  }));
}

/** A chart for each time series of the card and of its cases. @param {Card} card */
function overTime(card) {
  const titles = {series_temperature_c: "Temperature", series_power_w: "Power", series_sm_clock_mhz: "Clock"};
  const chartsOf = (properties, caseName) => Object.keys(properties).filter((name) => isSeries(name) && properties[name]).map((name, _, all) => {
    const label = titles[name] ?? name;
    const title = caseName && all.length > 1 ? `${caseName}: ${label}` : caseName ?? label;
    // A series without a unit of its own is the case's rate.
    const unit = unitOf(name) || unitOf(["gflops", "gbytes_per_s"].find((rate) => rate in properties) ?? name);
    const points = properties[name].split(" ").map((pair) => pair.split(":").map(Number));
    return lineChart(title, [{name: "vendor", points}], {x: "seconds", y: unit, log: false});
  });
  const charts = [...chartsOf(card.properties), ...card.withSeries.flatMap(([name, properties]) => chartsOf(properties, name))];
  return charts.length > 0 && section("series", "Over time", html("div", {class: "charts"}, charts));
}

/** @param {Card} card */
function about(card) {
  const shown = Object.entries(card.properties).filter(([name, value]) => !isSeries(name) && value !== "");
  return section("about", "The device and its software", table(["Property", "Value"], shown.map(([name, value]) => [name, String(value)])));
}

function oneDevice() {
  const cards = data.cards.filter((card) => card.cases.length > 0 && card.device !== "run");
  cards.sort((a, b) => (a.device === "cpu") - (b.device === "cpu"));
  const labels = cards.map((card, i) => cards.findIndex((other) => labelOf(other) === labelOf(card)) < i ? `${labelOf(card)} #${i}` : labelOf(card));
  const casesOf = (card) => card.cases.map((row) => caseOf(card, row)).filter((item) => item.routine);
  const ofRoutines = (cases) => cases.filter((item) => item.implementation);  // a check's cases have none
  const left = data.cards.filter((card) => card.device !== "run").length - cards.length;
  return cards.length > 0 && section("device", "One device",
    left > 0 && html("p", {class: "faint"}, `To keep this page small, ${left} devices have no details here.`),
    chooser({Device: labels}, (label) => {
      const card = cards[labels.indexOf(label)];
      const cpu = cards.find((other) => other !== card && other.node === card.node && other.device === "cpu");
      const cases = casesOf(card);
      return [overTime(card), rates(ofRoutines(cases), cpu ? ofRoutines(casesOf(cpu)) : []), shares(ofRoutines(cases)),
              cases.length > 0 && caseTable(cases), about(card)];
    }));
}

fill(document.querySelector("main"), {}, [verdict(), suspects(), failures(), grid(), comparison(), oneDevice()]);
document.body.dataset.ready = "yes";
