// The views of one device's cases.

const mostRows = 200;

/** `host` comes from the node's CPU results, or else from the CPU time beside a case. @param {Case[]} cases */
function rates(cases, /** @type {Case[]} */ onCpu) {
  const usable = (item) => item.plain && item.gflops > 0 && item.size > 0 && (item.square || item.routine === "pow");
  const all = [...cases, ...onCpu].filter(usable);
  const hasHost = new Set(all.filter((item) => item.implementation === "host").map((item) => item.routine));
  for (const item of cases.filter((one) => usable(one) && one.cpuTime && !hasHost.has(one.routine))) {
    all.push({...item, implementation: "host", gflops: item.gflops * item.time / item.cpuTime});
  }

  // The batch that fills a card differs with the size, so batches that few sizes have are taken together.
  const batches = [...groupBy(all.filter((item) => item.batch && !item.output), (item) => item.batch)];
  const shared = batches.filter(([, items]) => new Set(items.map((item) => item.size)).size > 4).sort((a, b) => b[1].length - a[1].length)
    .map(([batch]) => batch);
  const kindOf = (item) => shared.includes(item.batch) ? item.batch : "the others";
  const line = ([name, items]) => ({name, points: [...groupBy(items, (item) => item.size)]
    .map(([size, same]) => [size, median(same.map((item) => item.gflops))]).sort((a, b) => a[0] - b[0])});
  const titleOf = (item) => item.output ? `${item.routine}, ${item.precision} to ${item.output}${item.fast ? ", fast" : ""}` : item.routine;
  // A rate at one size alone is no curve, and the table of cases has it.
  const plotted = (precision, batch) => [...groupBy(
    all.filter((item) => item.precision === precision && (!item.batch || item.output || kindOf(item) === batch)), titleOf)]
    .filter(([, items]) => items.some((item) => item.size !== items[0].size));
  const kinds = batches.length > shared.length || shared.length === 0 ? [...shared, "the others"] : shared;
  const precisions = Object.keys(peakNames).filter((precision) => kinds.some((kind) => plotted(precision, kind).length > 0));
  if (precisions.length === 0) return null;
  // A product in a narrow format can come near the tensor cores' peak, so its chart shows that.
  const peakOf = (items) => groupBy(items.filter((item) => item.output && item.peak).map((item) => ({...item, gflops: item.peak})), () => "peak");
  const draw = (precision, batch) => {
    const charts = plotted(precision, batch);
    const chosen = charts.flatMap(([, items]) => items);
    if (charts.length === 0) return html("p", {class: "faint"}, "No routine has rates at two sizes in this precision and batch.");
    return [legend([...chosen.map((item) => item.implementation), ...peakOf(chosen).keys()]),
      html("div", {class: "charts"}, charts.map(([title, items]) =>
        lineChart(title, [...groupBy(items, (item) => item.implementation), ...peakOf(items)].map(line),
                  {x: "size", y: unitOf("gflops"), log: true})))];
  };
  return section("rates", "Rate against size", chooser({
    Precision: precisions, Batch: kinds.filter((kind) => precisions.some((precision) => plotted(precision, kind).length > 0))}, draw));
}

/** @param {Case[]} cases */
function shares(cases) {
  const charts = [stripChart("Share of the card's limit, in memory or arithmetic", cases, (item) => item.share),
                  stripChart("Error, as a share of its limit; the rest is headroom", cases, (item) => item.error)].filter(Boolean);
  return charts.length > 0 && section("shares", "Speed and error, case by case", legend(cases.map((item) => item.implementation)),
    html("div", {class: "charts wide"}, charts));
}

/** Where the hunts searched, with all precisions of an implementation in one chart. @param {Card} card */
function hunts(card) {
  const all = card.hunts.map(([id, searched]) => {
    const {routine, implementation} = caseOf(card, [id, 0]);
    const [axes, ...cells] = searched.split(" ").map((word) => word.split(":"));
    return {title: `${routine}, ${implementation}`, axes, cells: cells.map((cell) => cell.map(Number))};
  });
  const charts = [...groupBy(all, (hunt) => hunt.title)].map(([title, own]) => {
    const cells = [...groupBy(own.flatMap((hunt) => hunt.cells), ([x, y]) => `${x}:${y}`).values()].map((same) => {
      const sum = (column) => same.reduce((total, cell) => total + cell[column], 0);
      return {x: same[0][0], y: same[0][1], trials: sum(2), failed: sum(3), excused: sum(4)};
    });
    return {title, cells, axes: own[0].axes, hasFailed: cells.some((cell) => cell.failed > 0)};
  }).filter(({cells}) => cells.length > 0).sort((a, b) => Number(b.hasFailed) - Number(a.hasFailed));
  return charts.length > 0 && section("hunts", "Where the hunt looked",
    toneKey({searched: "a larger dot has more trials", bad: "a fault", slow: "a known issue"}),
    html("div", {class: "charts"}, charts.map(({title, cells, axes}) => searchChart(title, cells, axes))));
}

/** Where the results of failed operations are wrong. The most detailed maps come first. @param {Card} card */
function errorMaps(card) {
  const mostMaps = 12;
  const maps = card.errorMaps.toSorted(([, a], [, b]) => b.length - a.length).slice(0, mostMaps).map(([id, text]) => {
    const [result, rows, cols, ...bands] = text.split(" ");
    return errorChart(String(data.facts[id][0]), result, [Number(rows), Number(cols)], bands);
  });
  return maps.length > 0 && section("maps", "Where the results are wrong",
    toneKey({searched: "within the limit", bad: "beyond it; stronger is worse"}), html("div", {class: "charts"}, maps));
}

/** @param {Case[]} cases */
function caseTable(cases) {
  const orders = {
    "least headroom": (item) => item.status === "failed" ? -Number.MAX_VALUE : -(item.error ?? -1),
    "furthest from the limit": (item) => item.share ?? 9,
    "nearest to the limit": (item) => -(item.share ?? 0),
    "longest": (item) => -item.time,
  };
  const percent = (share) => share === null ? "" : share > 1e4 ? "∞" : `${short(100 * share)}%`;
  return section("cases", "Cases", chooser({Name: null, Order: Object.keys(orders)}, (text, order) => {
    const words = text.toLowerCase().split(" ");
    const found = cases.filter((item) => words.every((word) => item.name.toLowerCase().includes(word)))
      .sort((a, b) => orders[order](a) - orders[order](b) || 0);
    return [fullTable(["Case", "Result", unitOf("time_us"), unitOf("gflops"), "Of the card's limit", "Error of its limit"],
      found.slice(0, mostRows).map((item) =>
        [item.name, html("span", {class: item.status === "failed" ? "wrong" : ""}, item.status), short(item.time), short(item.gflops),
         percent(item.share), percent(item.error)]), "figures"),
      html("p", {class: "faint"}, `${Math.min(found.length, mostRows)} of ${found.length} cases`)];
  }));
}

/** @param {Card} card */
function about(card) {
  const shown = Object.entries(card.properties).filter(([name, value]) => !isSeries(name) && value !== "");
  return section("about", "The device and its software", table(["Property", "Value"], shown.map(([name, value]) => [name, String(value)])));
}

/** @param {Subject} subject */
function caseViews({card, label}) {
  if (!card || card.device === "run") return [];
  const casesOf = (one) => one.cases.map((row) => caseOf(one, row)).filter((item) => item.routine);
  const ofRoutines = (cases) => cases.filter((item) => item.implementation);  // a check's cases have none
  const cpu = data.cards.find((other) => other !== card && other.node === card.node && other.device === "cpu");
  const cases = casesOf(card);
  const lacking = countOf(card, 1) + countOf(card, 2) + countOf(card, 3) - card.cases.length;
  return [
    subjects.length > 1 && html("h2", {class: "part"}, `More on ${label}`),
    lacking > 0 && html("p", {class: "faint"},
      `This page lacks ${lacking.toLocaleString("en")} of its cases. assay-report html on that node's results alone shows all.`),
    errorMaps(card),
    rates(ofRoutines(cases), cpu ? ofRoutines(casesOf(cpu)) : []), shares(ofRoutines(cases)), hunts(card),
    cases.length > 0 && caseTable(cases), about(card)];
}
