// The data that html.cpp writes, and what all views ask of it.

/**
 * @typedef {{node: string, device: string, model: string, properties: Object<string, any>, speed: ?number,
 *            suites: [string, number, number, number][], failures: [string, string][], notes: [string, number][],
 *            readings: [number, number, Object<string, any>][], withSeries: [string, Object<string, any>][],
 *            hunts: [number, string][], errorMaps: [number, string][], cases: ?number[][]}} Card
 * @typedef {{node: string, title: string, reason: string, proven: boolean, card: ?number}} Suspect
 * @typedef {{label: string, card: ?Card, suspect: ?Suspect}} Subject what the page can open on
 * @typedef {ReturnType<typeof caseOf>} Case
 * @typedef {ReturnType<typeof readingsOf>[number]} Reading
 */

const data = JSON.parse(document.getElementById("data").textContent);
const statuses = ["passed", "failed", "skipped"];

/** @param {string} property */
const unitOf = (property) => data.properties[property].unit.replace(/^us$/, "µs");

/** @param {string} property */
const isSeries = (property) => data.properties[property]?.series === true;

/** @param {Card} card */
const labelOf = (card) => `${card.node} ${card.device}`.trim();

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
  const {routine, implementation, precision, output, sizes: axes, batch, layout, inputs, arithmetic} =
    Object.fromEntries(data.factNames.map((property, i) => [property, facts[i]]));
  const sizes = (axes ?? "").split(" ").filter(Boolean).map((axis) => Number(axis.split("=")[1]));
  const figure = (property) => figures[data.figureNames.indexOf(property)];
  const [time, gflops] = [figure("time_us"), figure("gflops")];
  const copy = card.properties.copy_gbytes_per_s;
  const peak = card.properties[peakNames[arithmetic ?? precision]];
  const memory = figure("memory_limit_us") / time || figure("gbytes_per_s") / copy || 0;
  const share = Math.max(memory, gflops / peak || 0);
  const [ratio, limit] = [figure("error_ratio"), figure("error_limit")];
  return {
    name, routine, implementation, precision, output, peak, time, gflops, cpuTime: figure("cpu_time_us"),
    status: statuses[status],
    size: Math.max(0, ...sizes),
    square: sizes.every((size) => size === sizes[0]),
    batch: String(batch ?? ""),
    plain: layout === null && ["uniform", "fast"].includes(inputs ?? "uniform"),
    fast: inputs === "fast",
    share: implementation && time && share ? share : null,
    error: ratio === null ? null : ratio && ratio / limit,
  };
}

/** The cases of a card's checks, with their properties. @param {Card} card */
const readingsOf = (card) => card.readings.map(([id, status, properties]) =>
  ({...properties, name: String(data.facts[id][0]), status: statuses[status]}));

/** A case's name without its suite, for people. @param {string} name */
const tailOf = (name) => name.slice(name.indexOf("/") + 1);

/** @type {Card[]} */
const gpus = data.cards.filter((card) => card.device.startsWith("gpu"));
const gpusByNode = groupBy(gpus, (card) => card.node);

/** The suspects with the worst first, then the other GPUs, then the CPUs. @type {Subject[]} */
const subjects = (() => {
  const suspects = data.suspects.map((suspect) => ({suspect, card: data.cards[suspect.card]}));
  const taken = new Set(suspects.map(({card}) => card));
  const others = [...gpus, ...data.cards.filter((card) => card.device === "cpu")].filter((card) => !taken.has(card));
  const labels = new Set();
  return [...suspects, ...others.map((card) => ({card, suspect: null}))].map(({card, suspect}, index) => {
    const name = card && card.device !== "run" ? labelOf(card) : suspect.title;
    const label = labels.has(name) ? `${name} #${index}` : name;
    labels.add(label);
    return {label, card, suspect};
  });
})();
const suspects = subjects.filter((subject) => subject.suspect);

/** @type {Map<Card, Subject>} */
const subjectOf = new Map(subjects.filter((subject) => subject.card).map((subject) => [subject.card, subject]));

/** The link that opens the page on it. @param {Subject} subject */
const addressOf = (subject) => `#${encodeURIComponent(subject.label)}`;

/** What follows its name. A card has not passed unless the whole has, for its run may have been cut short. @param {Subject} subject */
const standingOf = ({suspect, card}) =>
  suspect?.reason ?? (data.verdict.outcome !== "failed" && countOf(card, 1) > 0 ? "passed" : "has no failure of its own");

/** What is said of a card or its node that stands out, but fails nothing. @param {Card} card */
const watchOf = (card) => data.watched.find(({node, device}) => node === card.node && [card.device, ""].includes(device))?.reason;

/** The class that colours it. @param {Subject} subject */
const toneOf = ({suspect}) => suspect ? (suspect.proven ? "bad" : "doubt") : "good";

/**
 * What can be compared between cards: a row for each rate or sensor that some card has.
 * @type {{title: string, unit: string, values: Map<Card, number>, floors: Map<Card, number>}[]}
 */
const measures = (() => {
  const found = new Map();
  const note = (card, title, unit, value, floor) => {
    if (!(value > 0 && value < Infinity)) return;
    if (!found.has(title)) found.set(title, {title, unit, values: new Map(), floors: new Map()});
    found.get(title).values.set(card, value);
    if (floor > 0) found.get(title).floors.set(card, floor);
  };
  const most = (readings, property) => Math.max(...readings.map((reading) => reading[property] ?? 0));
  for (const card of gpus) {
    const readings = readingsOf(card);
    note(card, "Top temperature", unitOf("temperature_max_c"), most(readings, "temperature_max_c"));
    note(card, "Power at full load", unitOf("power_mean_w"), most(readings, "power_mean_w"));
    // The scan's units are not built for speed, and the links have their own matrix.
    for (const reading of readings.filter((one) => !one.quadrants && !one.peer && !one.together_gbytes_per_s)) {
      const rate = "gflops" in reading ? "gflops" : "gbytes_per_s";
      note(card, reading.name.replace(".Holds/", ": "), unitOf(rate), reading[rate], reading.floor);
    }
    note(card, "Median card link", unitOf("gbytes_per_s"),
         median(readings.filter((one) => one.peer && one.gbytes_per_s > 0).map((one) => one.gbytes_per_s)));
    note(card, "Slowest link while all are busy", unitOf("gbytes_per_s"),
         Math.min(...readings.filter((one) => one.peer && one.together_gbytes_per_s > 0).map((one) => one.together_gbytes_per_s)));
    for (const reading of readings.filter((one) => !one.peer && !one.topology))
      note(card, reading.name.replace(".Holds/", ": "), unitOf("gbytes_per_s"), reading.together_gbytes_per_s);
    if (!readings.some((one) => one.floor && !one.peer)) {
      for (const [title, rate] of [["Copy in memory", "copy"], ["Upload", "upload"], ["Download", "download"]])
        note(card, title, unitOf("gbytes_per_s"), card.properties[`${rate}_gbytes_per_s`]);
    }
    note(card, "Speed of routines", "% of median", 100 * card.speed);
  }
  return [...found.values()];
})();
