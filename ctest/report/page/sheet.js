// The sheet of one card or node: what it is, what is wrong with it, and the evidence. It prints on a page of its own.

/** @param {string} title @param {...(Child | Child[])} children */
const panel = (title, ...children) => html("div", {class: "panel"}, html("h3", {}, title), ...children);

/** What a vendor asks for. @param {Card} card */
function identity(card) {
  const names = {gpu_name: "Model", gpu_serial: "Serial number", gpu_uuid: "UUID", gpu_pci_id: "PCI address", vbios_version: "VBIOS",
                 driver_version: "Driver", date: "Tested", tier: "Tier", assay_version: "assay"};
  const facts = Object.entries(names).filter(([name]) => card.properties[name]).map(([name, label]) => [label, String(card.properties[name])]);
  if (card.device === "cpu" && card.model) facts.unshift(["Model", card.model]);
  facts.push(["Cases", `${countOf(card, 1)} passed, ${countOf(card, 2)} failed, ${countOf(card, 3)} skipped`]);
  return html("dl", {}, facts.map(([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, value))));
}

/** @param {Card} card @param {boolean} onPaper */
function failures(card, onPaper) {
  const [opened, mostOnPaper, mostLinesOnPaper] = [2, 3, 8];
  const entry = ([name, message], index) => {
    const at = message.lastIndexOf("\nreplay: ");
    const end = at < 0 ? -1 : (message + "\n").indexOf("\n", at + 1);
    const lines = (at < 0 ? message : message.slice(0, at) + message.slice(end)).trimEnd().split("\n");
    if (onPaper && lines.length > mostLinesOnPaper) lines.splice(mostLinesOnPaper, Infinity, "...");
    return html("details", onPaper || index < opened ? {open: ""} : {},
      html("summary", {}, html("span", {class: "wrong"}, name)), html("pre", {}, lines.join("\n")),
      at >= 0 && html("pre", {class: "replay", title: "The command that replays this case"}, message.slice(at + 9, end)));
  };
  const shown = onPaper ? card.failures.slice(0, mostOnPaper) : card.failures;
  return shown.length > 0 && panel("Failures", html("div", {class: "scroll"}, shown.map(entry)),
    countOf(card, 2) > shown.length && html("p", {class: "faint"}, `The JUnit file holds all ${countOf(card, 2)}.`));
}

/** @param {Card} card */
function multiprocessorMap(card) {
  const mostSquares = 4096;
  const readings = readingsOf(card);
  const unitsBy = (property) => groupBy(readings.flatMap((reading) =>
    (reading[property]?.match(/\d+/g) ?? []).map((number) => [Number(number), tailOf(reading.name)])), ([number]) => number);
  const [faulty, slow] = [unitsBy("faulty_sms"), unitsBy("slow_sms")];
  const marked = [...new Set([...faulty.keys(), ...slow.keys()])].sort((a, b) => a - b);
  const scans = readings.filter((reading) => reading.quadrants);
  const count = Math.min(mostSquares, Math.max(Number(card.properties.multiprocessors) || 0, (marked.at(-1) ?? -1) + 1));
  if (count === 0 || marked.length + scans.length === 0) return null;

  // A scan that failed and marked none says nothing good of any.
  const plain = scans.length > 0 && scans.every((scan) => scan.status === "passed" || scan.faulty_sms || scan.slow_sms) ? "good" : "";
  const story = (number) => [["wrong in", faulty], ["slow in", slow]].filter(([, units]) => units.has(number))
    .map(([words, units]) => `${words} ${units.get(number).map(([, unit]) => unit).join(", ")}`).join("; ");
  const square = (_, number) => html("span", {class: faulty.has(number) ? "bad" : slow.has(number) ? "slow" : plain,
                                              title: `Multiprocessor ${number}: ${story(number) || "not marked"}`}, String(number));
  const named = marked.slice(0, 6).map((number) => `${number} is ${story(number)}.`);
  if (marked.length > named.length) named.push(`${marked.length - named.length} more are marked.`);
  return panel("Multiprocessors", html("div", {class: "squares map"}, Array.from({length: count}, square)),
    html("p", {class: "faint"}, named.join(" ") || (plain ? `All ${count} passed the scan.` : "The scan failed, but no single one stands out.")));
}

/** The links of its node, with a row for each sender. @param {{node: string, device: string}} card */
function linkMatrix(card) {
  const senders = (gpusByNode.get(card.node) ?? []).map((one) => ({
    device: one.device, links: readingsOf(one).filter((reading) => reading.peer || reading.together_gbytes_per_s || reading.link_fault)}));
  const all = senders.flatMap(({links}) => links);
  if (all.length === 0) return null;
  const columnOf = (link) => link.peer ?? tailOf(link.name);
  const peers = all.some((link) => link.peer) ? [...senders.map(({device}) => device), ...all.map((link) => link.peer).filter(Boolean)] : [];
  const columns = [...new Set([...peers, ...all.map(columnOf)])];
  const cell = (link) => {
    if (!link) return "";
    const fault = link.link_fault ?? (link.status === "passed" ? null : link.status);
    const title = [link.name, link.topology, link.floor && `floor ${short(link.floor)}`].filter(Boolean).join(", ");
    return html("td", {class: fault === "skipped" ? "doubt" : fault ? "bad" : "good", title},
      short(link.gbytes_per_s), html("small", {}, fault ?? short(link.together_gbytes_per_s)));
  };
  const row = ({device, links}) => [html("td", {class: device === card.device ? "own" : ""}, device),
                                    ...columns.map((column) => cell(links.find((link) => columnOf(link) === column)))];
  return panel(`Links${card.node ? ` of ${card.node}` : ""}, in ${unitOf("gbytes_per_s")}`,
    table(["from \\ to", ...columns], senders.map(row), columns.length > 11 ? "grid links broad" : "grid links"),
    html("p", {class: "faint"}, "The rate alone, and below it the rate while all links are busy, or the fault."));
}

/** @param {Card} card */
function besideItsModel(card) {
  const rows = measures.filter(({values}) => values.has(card)).map(({title, unit, values, floors}) => {
    const others = [...values].filter(([other]) => other !== card && other.model === card.model).map(([, value]) => value);
    const [own, usual, floor] = [values.get(card), median(others), floors.get(card)];
    const inDegrees = unit === unitOf("temperature_max_c");
    const change = Math.round(inDegrees ? own - usual : 100 * (own / usual - 1));
    return [title, unit, html("span", {class: own < floor ? "wrong" : ""}, short(own)), short(floor), short(usual),
            usual ? `${change > 0 ? "+" : ""}${change}${inDegrees ? ` ${unit}` : "%"}` : ""];
  });
  return rows.length > 0 && panel("Measurements", fullTable(["", "", "This card", "Floor", "Its peers", "Difference"], rows, "figures"));
}

/** A chart for each time series of the card and of its cases; on paper, of its first failed case alone. @param {Card} card @param {boolean} onPaper */
function overTime(card, onPaper) {
  const titles = {series_temperature_c: "Temperature", series_power_w: "Power", series_sm_clock_mhz: "Clock"};
  const firstFailure = Math.min(...readingsOf(card).map((reading) => reading.failed_at_seconds ?? Infinity));
  const chartsOf = (properties, caseName) => Object.keys(properties).filter((name) => isSeries(name) && properties[name]).map((name, _, all) => {
    const label = titles[name] ?? name;
    const title = caseName && all.length > 1 ? `${caseName}: ${label}` : caseName ?? label;
    // A series without a unit of its own is the case's rate.
    const unit = unitOf(name) || unitOf(["gflops", "gbytes_per_s"].find((rate) => rate in properties) ?? name);
    const points = properties[name].split(" ").map((pair) => pair.split(":").map(Number));
    return points.length > 1 && lineChart(title, [{name: "vendor", points}], {x: "seconds", y: unit, log: false, failedAt: caseName ? properties.failed_at_seconds : firstFailure});
  });
  const hasFailed = ([name]) => card.failures.some(([failed]) => failed === name);
  const cases = onPaper ? card.withSeries.filter(hasFailed).slice(0, 1) : card.withSeries;
  const charts = [...chartsOf(card.properties), ...cases.flatMap(([name, properties]) => chartsOf(properties, name))].filter(Boolean);
  return charts.length > 0 && panel("Over time", html("div", {class: "charts"}, charts));
}

/** By them, the one that is missing can be told. @param {string} node */
function cardsOfNode(node) {
  const row = (card) => [card.device, ...["gpu_serial", "gpu_uuid", "gpu_pci_id"].map((name) => card.properties[name] ?? "")];
  return gpusByNode.has(node) &&
    panel("The cards that have results", fullTable(["Card", "Serial number", "UUID", "PCI address"], gpusByNode.get(node).map(row)));
}

/** @param {Subject} subject @param {boolean} onPaper */
function sheet(subject, onPaper) {
  const {label, card, suspect} = subject;
  return html("article", {class: `sheet ${toneOf(subject)}-sheet`},
    html("h2", {class: standingOf(subject).length > 160 ? "long" : ""}, `${label} ${standingOf(subject)}`),
    onPaper && !suspect && html("p", {}, `The verdict on all results: ${data.verdict.sentence} ${data.verdict.remarks}`),
    card && [identity(card), failures(card, onPaper),
             html("div", {class: "columns"}, multiprocessorMap(card), gpus.includes(card) && linkMatrix(card), besideItsModel(card)),
             overTime(card, onPaper)],
    (!card || card.device === "run") && [cardsOfNode(suspect.node), linkMatrix({node: suspect.node, device: ""})]);
}
