// The views of all cards at once.

function verdict() {
  const total = (column) => data.cards.reduce((sum, card) => sum + countOf(card, column), 0).toLocaleString("en");
  const distinct = (name) => [...new Set(data.cards.map((card) => card.properties[name]).filter(Boolean))].slice(0, 4).join(", ");
  const facts = [["", "gpu_name"], ["tier ", "tier"], ["driver ", "driver_version"], ["cuBLAS ", "cublas_version"], ["assay ", "assay_version"]]
    .filter(([, name]) => distinct(name)).map(([label, name]) => label + distinct(name));
  document.title = `assay: ${data.verdict.sentence}`;
  return [html("h1", {class: data.verdict.outcome}, data.verdict.sentence),
          ...(data.verdict.remarks ? [html("p", {}, data.verdict.remarks)] : []),
          html("p", {class: "faint"}, [`Cases: ${total(1)} passed, ${total(2)} failed, ${total(3)} skipped`, ...facts].join(" · "))];
}

function suspectTable() {
  return suspects.length > 1 && section("suspects", "Suspects, the worst first",
    table(["Card or node", "What is wrong"], suspects.map((subject) => [
      html("a", {href: addressOf(subject), class: "name"}, html("i", {class: toneOf(subject)}), subject.label), subject.suspect.reason])));
}

/** A tile for each node, with a square for each of its cards. */
function nodeMap() {
  const nodes = [...new Set([...gpusByNode.keys(), ...suspects.map(({suspect}) => suspect.node)])].filter(Boolean)
    .sort(new Intl.Collator("en", {numeric: true}).compare);
  const suspectsByNode = groupBy(suspects, ({suspect}) => suspect.node);
  const square = (card) => {
    const subject = subjectOf.get(card);
    const watch = !subject.suspect && watchOf(card);
    return html("a", {href: addressOf(subject), class: watch ? "slow" : toneOf(subject), title: `${subject.label} ${watch || standingOf(subject)}`},
                card.device.slice("gpu".length));
  };
  const tile = (node) => {
    const [worst] = suspectsByNode.get(node) ?? [];
    return html("div", {class: worst ? `node ${toneOf(worst)}-node` : "node"},
      worst ? html("a", {href: addressOf(worst), title: worst.suspect.reason}, node) : html("span", {title: node}, node),
      html("div", {class: "squares"}, gpusByNode.get(node)?.map(square) ?? "no GPU results"));
  };
  return gpus.length > 1 && nodes.length > 0 && section("nodes", nodes.length > 1 ? "Nodes and their cards" : "Cards",
    html("div", {class: "nodes"}, nodes.map(tile)),
    suspects.length + data.watched.length > 0 && toneKey({good: "no failure", slow: "watched", bad: "at fault", doubt: "could not be judged"}));
}

/** A square for each pair of nodes that met in a fabric job. */
function fabricMatrix() {
  const readings = data.cards.flatMap(readingsOf).filter((reading) => reading.pair_rates);
  if (readings.length === 0) return false;
  const names = readings[0].fabric_nodes.split(" ");
  const gravity = (outcome) => ({corrupt: -2, failed: -1})[outcome] ?? Number(outcome);
  const cells = readings.flatMap(({pair_rates: text}) => {
    const [own, ...others] = text.split(" ");
    return others.map((other) => other.split("=")).flatMap(([other, outcome]) => [[own, other, outcome], [other, own, outcome]]);
  }).sort((a, b) => gravity(b[2]) - gravity(a[2]));  // the worst lies on top
  const best = gravity(cells[0]?.[2]);
  const [side, margin] = [Math.max(3, Math.min(28, 840 / names.length)), 110];
  const square = ([row, col, outcome]) => svg("rect", {
    x: margin + col * side, y: margin + row * side, width: side - 1, height: side - 1,
    fill: gravity(outcome) < 0 ? "var(--bad)" : `color-mix(in srgb, #2e7d32 ${Math.round(100 * (outcome / best) ** 2)}%, var(--amber))`,
  }, svg("title", {}, `${names[row]} and ${names[col]}: ${outcome}${gravity(outcome) < 0 ? "" : " GB/s"}`));
  const atFault = new Set(suspects.map(({suspect}) => suspect.node || suspect.title));
  const labels = names.flatMap((name, rank) => {
    const style = {fill: atFault.has(name) ? "var(--alarm)" : "var(--faint)", "font-size": 11, "dominant-baseline": "middle"};
    const at = margin + (rank + 0.5) * side;
    return side < 11 && !atFault.has(name) ? [] : [
      svg("text", {...style, x: margin - 5, y: at, "text-anchor": "end"}, name),
      svg("text", {...style, transform: `translate(${at} ${margin - 5}) rotate(-90)`}, name)];
  });
  const size = margin + names.length * side;
  return section("fabric", "Between the nodes",
    html("p", {class: "faint"}, `A square is the all-reduce of two nodes: green at ${short(Math.max(0, best))} GB/s, amber if it was slow, ` +
                                "and red if it failed or was wrong. Most pairs do not meet."),
    svg("svg", {width: size, height: size, viewBox: `0 0 ${size} ${size}`, style: "max-width: 100%; height: auto"}, cells.map(square), labels));
}

function sideBySide() {
  const badNodes = new Set(suspects.filter(({card}) => !card).map(({suspect}) => suspect.node));
  const tones = new Map(gpus.map((card) => [card, subjectOf.get(card).suspect || badNodes.has(card.node) ? "bad" : watchOf(card) ? "watched" : ""]));
  const chartOf = ({title, unit, values}) => dotChart(title, unit, gpus.map((card) => {
    const subject = subjectOf.get(card);
    return {value: values.get(card), label: subject.label, tick: gpusByNode.size > 1 ? card.node : card.device,
            address: addressOf(subject), tone: tones.get(card)};
  }));
  const charts = measures.filter(({values}) => values.size > 1).map(chartOf);
  return charts.length > 0 && section("cards", "Every card, side by side",
    html("p", {class: "faint"}, `A dot is a card, and the dashed line is the median.${[...tones.values()].some(Boolean) ? " Suspects are red, and watched cards amber." : ""}`),
    html("div", {class: gpus.length > 16 ? "charts wide" : "charts"}, charts));
}

function grid() {
  const suites = [...new Set(data.cards.flatMap((card) => card.suites.map(([name]) => name)))].sort();
  const isBad = (card) => Boolean(subjectOf.get(card)?.suspect);
  const cell = (card, name) => {
    const [, passed, failed, skipped] = card.suites.find((suite) => suite[0] === name) ?? [];
    if (passed === undefined) return "";
    const title = `${passed} passed, ${failed} failed, ${skipped} skipped`;
    if (failed > 0) return html("td", {class: "bad", title}, `✗ ${failed}`);
    return passed > 0 ? html("td", {class: "good", title}, String(passed)) : html("td", {class: "doubt", title}, "skip");
  };
  const row = (card) => [
    html("td", {title: `${card.model} ${card.properties.gpu_uuid ?? ""}`}, subjectOf.has(card)
      ? html("a", {href: addressOf(subjectOf.get(card)), class: isBad(card) ? "wrong" : ""}, labelOf(card)) : labelOf(card)),
    ...suites.map((name) => cell(card, name))];
  const notes = groupBy(data.cards.flatMap((card) =>
    [...card.notes, ...(card.properties.warning ? [[`with a warning: ${card.properties.warning}`, 1]] : [])]), (note) => note[0]);
  return data.cards.length > 0 && section("grid", "Cases by device",
    table(["", ...suites.map((name) => name.toLowerCase())],
          [...suspects.map(({card}) => card).filter(Boolean), ...data.cards.filter((card) => !isBad(card))].map(row), "grid"),
    html("ul", {class: "faint"}, [...notes].slice(0, 30).map(([text, same]) =>
      html("li", {}, `${same.reduce((sum, note) => sum + note[1], 0)} ${text}`))));
}

function comparison() {
  return data.comparison && section("comparison", "Against the baseline", html("p", {}, `${data.comparison.tally}.`),
    html("ul", {}, data.comparison.changes.map((change) => html("li", {}, change))),
    data.comparison.differences.length > 0 && table(["Device", "Case", "Change"], data.comparison.differences.map(
      ([device, name, text, fails]) => [device, name, html("span", {class: fails ? "wrong" : ""}, text)])));
}

