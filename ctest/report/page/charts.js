// Elements and charts. Text only ever enters the page as text nodes and attribute values.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {{name: string, points: [number, number][]}} Line */

/** @param {Element} node @param {Object<string, string | number>} attributes @param {(Child | Child[])[]} children */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

/** @param {string} tag @param {Object<string, string | number>} attributes @param {...(Child | Child[])} children */
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Object<string, string | number>} attributes @param {...(Child | Child[])} children */
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} id @param {string} title @param {...(Child | Child[])} children */
const section = (id, title, ...children) => html("section", {id}, html("h2", {}, title), ...children);

/** Three digits. @param {?number} value */
function short(value) {
  if (value === null || value === undefined) return "";
  return value >= 1e9 ? value.toExponential(0) : Number(value.toPrecision(3)).toLocaleString("en", {maximumSignificantDigits: 3});
}

/** @template T, K @param {Iterable<T>} items @param {(item: T) => K} keyOf @returns {Map<K, T[]>} */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** @param {number[]} values */
const median = (values) => Float64Array.from(values).sort()[values.length >> 1];

// Okabe and Ito's colours, which the colour-blind tell apart.
const palette = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c8c8c"];
const coloured = ["vendor", "native", "host"];

/** @param {string} name */
function colourOf(name) {
  if (!coloured.includes(name)) coloured.push(name);
  return palette[coloured.indexOf(name) % palette.length];
}

/** @param {Iterable<string>} names */
const legend = (names) =>
  html("p", {}, [...new Set(names)].map((name) =>
    html("span", {class: "key"}, html("i", {style: `background:${colourOf(name)}`}), name)));

/** @param {Object<string, string>} meanings by the class that gives the colour */
const toneKey = (meanings) =>
  html("p", {class: "faint"}, Object.entries(meanings).map(([tone, text]) => html("span", {class: "key"}, html("i", {class: tone}), text)));

/** @param {number} tick */
const tickText = (tick) => tick < 1e6 ? short(tick) : `${short(tick / 1e6)}M`;

/**
 * An axis that holds the values: its ticks, and the place of a value from 0 to 1.
 * @param {number[]} values @param {number} base of a logarithmic axis; 0 for a linear one
 * @param {number} least what a linear one must reach down to
 */
function axis(values, base, least = 0) {
  const most = values.reduce((a, b) => Math.max(a, b), 0) || 1;
  if (!base) {
    const unit = 10 ** Math.floor(Math.log10((most - least) / 4));
    const step = unit * [1, 2, 5, 10].find((factor) => unit * factor * 5 >= most - least);
    const first = Math.floor(least / step);
    const steps = Math.ceil(most / step) - first;
    return {ticks: Array.from({length: steps + 1}, (_, i) => (first + i) * step), place: (value) => (value / step - first) / steps};
  }
  const log = (value) => Math.log2(value) / Math.log2(base);
  const low = Math.floor(log(values.reduce((a, b) => Math.min(a, b), most)));
  const span = Math.max(1, Math.ceil(log(most)) - low);
  const every = Math.ceil(span / 6);
  return {
    ticks: Array.from({length: Math.floor(span / every) + 1}, (_, i) => base ** (low + i * every)),
    place: (value) => (log(value) - low) / span,
  };
}

/** @param {string} title @param {Line[]} lines @param {{x: string, y: string, log: boolean, failedAt?: number}} axes */
function lineChart(title, lines, axes) {
  const points = lines.flatMap((line) => line.points);
  const failures = Number.isFinite(axes.failedAt) ? [axes.failedAt] : [];
  const across = axis([...points.map((point) => point[0]), ...failures], axes.log ? 2 : 0);
  const up = axis(points.map((point) => point[1]), axes.log ? 10 : 0);
  const x = (value) => 56 + 226 * across.place(value);
  const y = (value) => 158 - 128 * up.place(value);
  const exact = (value) => value.toLocaleString("en");  // a size of 4,096 is not 4,100
  const dots = (line) => line.points.length > 100 ? [] : line.points.map(([a, b]) =>
    svg("circle", {cx: x(a), cy: y(b), r: line.points.length > 20 ? 1.3 : 2.4, fill: colourOf(line.name)},
        svg("title", {}, `${line.name}: ${short(b)} ${axes.y} at ${exact(a)}`)));
  return svg("svg", {viewBox: "0 0 300 190", role: "img", "aria-label": title},
    svg("text", {x: 10, y: 17, class: "title"}, title),
    svg("text", {x: 290, y: 17, "text-anchor": "end"}, axes.y),
    svg("text", {x: 169, y: 184, "text-anchor": "middle"}, axes.x),
    up.ticks.flatMap((tick) => [svg("line", {x1: 56, x2: 282, y1: y(tick), y2: y(tick)}),
                                svg("text", {x: 52, y: y(tick) + 3, "text-anchor": "end"}, tickText(tick))]),
    across.ticks.map((tick) => svg("text", {x: x(tick), y: 171, "text-anchor": "middle"}, exact(tick))),
    lines.flatMap((line) => [
      svg("polyline", {points: line.points.map(([a, b]) => `${x(a)},${y(b)}`).join(" "), fill: "none",
                       stroke: colourOf(line.name), "stroke-width": 1.5}),
      ...dots(line)]),
    failures.flatMap((moment) => [
      svg("line", {x1: x(moment), x2: x(moment), y1: 30, y2: 158, class: "moment"}),
      svg("text", {x: x(moment), y: 27, "text-anchor": x(moment) > 169 ? "end" : "start", class: "bad-label"},
          `failed at ${short(moment)} s`)]));
}

/**
 * A dot for each doubling of two sizes.
 * @param {string} title @param {{x: number, y: number, trials: number, failed: number, excused: number}[]} cells
 * @param {string[]} names of the two axes
 */
function searchChart(title, cells, [xName, yName]) {
  const [across, up] = [axis(cells.map((cell) => cell.x), 2), axis(cells.map((cell) => cell.y), 2)];
  const x = (value) => 62 + 216 * across.place(value);
  const y = (value) => 154 - 120 * up.place(value);
  const most = Math.max(...cells.map((cell) => cell.trials));
  const dot = (cell) => {
    const tone = cell.failed > 0 ? "bad" : cell.excused > 0 ? "watched" : "plain";
    return svg("circle", {cx: x(cell.x), cy: y(cell.y), r: (tone === "plain" ? 1 : 2.5) + 2.5 * Math.sqrt(cell.trials / most), class: `${tone}-dot`},
      svg("title", {}, `${xName} from ${cell.x}, ${yName} from ${cell.y}: ${cell.trials} trials, ${cell.failed} failed, ${cell.excused} known`));
  };
  return svg("svg", {viewBox: "0 0 300 190", role: "img", "aria-label": title},
    svg("text", {x: 10, y: 17, class: "title"}, title),
    svg("text", {x: 290, y: 17, "text-anchor": "end"}, `${yName.includes(",") ? "largest of " : ""}${yName}`),
    svg("text", {x: 169, y: 184, "text-anchor": "middle"}, xName),
    up.ticks.flatMap((tick) => [svg("line", {x1: 56, x2: 284, y1: y(tick), y2: y(tick)}),
                                svg("text", {x: 52, y: y(tick) + 3, "text-anchor": "end"}, tick.toLocaleString("en"))]),
    across.ticks.map((tick) => svg("text", {x: x(tick), y: 171, "text-anchor": "middle"}, tick.toLocaleString("en"))),
    cells.map(dot));
}

/**
 * A cell for each band of a result's rows and columns.
 * @param {string} name of the case @param {string} result @param {[number, number]} extents
 * @param {string[]} bands each with a digit for each cell, as in the property error_map
 */
function errorChart(name, result, [rows, cols], bands) {
  const leastFailure = 3;
  const span = (place, places, size) => [Math.ceil(place * size / places), Math.ceil((place + 1) * size / places) - 1].join(" to ");
  const cells = bands.flatMap((band, row) => [...band].map(Number).map((level, col) =>
    svg("rect", {x: 46 + 240 * col / band.length, y: 40 + 126 * row / bands.length, width: 240 / band.length, height: 126 / bands.length,
                 class: level < leastFailure ? "plain-dot" : "bad-dot", "shape-rendering": "crispEdges",
                 style: `stroke:none;opacity:${(level < leastFailure ? 0.12 : 0.3) + 0.08 * level}`},
        level >= leastFailure && svg("title", {},
          `rows ${span(row, bands.length, rows)}, columns ${span(col, band.length, cols)}: over ${4 ** (level - leastFailure)} times the limit`))));
  return svg("svg", {viewBox: "0 0 300 190", role: "img", "aria-label": `error map of ${name}`},
    svg("text", {x: 10, y: 17, class: "title"}, `${result} of ${name.slice(0, name.indexOf("."))}`),
    svg("text", {x: 10, y: 31}, tailOf(name)),
    svg("text", {x: 42, y: 48, "text-anchor": "end"}, "0"),
    svg("text", {x: 42, y: 166, "text-anchor": "end"}, String(rows - 1)),
    svg("text", {x: 46, y: 180}, "0"),
    svg("text", {x: 166, y: 180, "text-anchor": "middle"}, "last axis"),
    svg("text", {x: 286, y: 180, "text-anchor": "end"}, String(cols - 1)),
    cells);
}

/**
 * A dot for each card, from left to right. The axis spans at least a fifth of the median, so that noise looks small.
 * Of the cards that have a tone, those that lie far from the median in this chart get their names.
 * @param {string} title @param {string} unit
 * @param {{value: ?number, label: string, tick: string, address: string, tone: "" | "bad" | "watched"}[]} cards
 */
function dotChart(title, unit, cards) {
  const width = cards.length > 16 ? 600 : 300;
  const values = cards.map((card) => card.value).filter(Boolean);
  const usual = median(values);
  const up = axis([...values, 1.05 * usual], 0, values.reduce((a, b) => Math.min(a, b), 0.85 * usual));
  const x = (index) => 56 + (width - 70) * (index + 0.5) / cards.length;
  const y = (value) => 112 - 82 * up.place(value);
  const groups = [...groupBy(cards.keys(), (index) => cards[index].tick)];
  const every = Math.ceil(groups.length * (6 * Math.max(...groups.map(([tick]) => tick.length)) + (width > 300 ? 24 : 4)) / (width - 70));
  const dot = (card, index) => svg("a", {href: card.address},
    svg("circle", {cx: x(index), cy: y(card.value), r: card.tone || cards.length <= 64 ? 3 : 1.4, class: `${card.tone || "plain"}-dot`},
        svg("title", {}, `${card.label}: ${short(card.value)} ${unit}`)));
  const dots = (marked) => cards.map((card, index) => card.value && Boolean(card.tone) === marked && dot(card, index));
  const distance = (value) => Math.abs(value - usual);
  const far = Math.max(0.03 * usual, cards.length > 16 ? 6 * median(values.map(distance)) : 0);
  const outliers = [...cards.keys()].filter((index) => cards[index].tone && cards[index].value && distance(cards[index].value) > far)
    .sort((a, b) => distance(cards[b].value) - distance(cards[a].value));
  const named = [];
  for (const index of outliers) {
    const overlaps = (other) => Math.abs(x(other) - x(index)) < 12 * cards[index].label.length && Math.abs(y(cards[other].value) - y(cards[index].value)) < 9;
    if (!named.some(overlaps)) named.push(index);
  }
  const name = (index) => {
    const toLeft = x(index) > width / 2;
    return svg("text", {x: x(index) + (toLeft ? -6 : 6), y: y(cards[index].value) + 3, "text-anchor": toLeft ? "end" : "start",
                        class: `${cards[index].tone}-label`}, cards[index].label);
  };
  return svg("svg", {viewBox: `0 0 ${width} 134`, role: "img", "aria-label": title},
    svg("text", {x: 10, y: 17, class: "title"}, title),
    svg("text", {x: width - 10, y: 17, "text-anchor": "end"}, unit),
    up.ticks.flatMap((tick) => [svg("line", {x1: 56, x2: width - 14, y1: y(tick), y2: y(tick)}),
                                svg("text", {x: 52, y: y(tick) + 3, "text-anchor": "end"}, tickText(tick))]),
    groups.filter((_, i) => i % every === 0).map(([tick, indices]) =>
      svg("text", {x: (x(indices[0]) + x(indices.at(-1))) / 2, y: 126, "text-anchor": "middle"}, tick)),
    dots(false), svg("line", {x1: 56, x2: width - 14, y1: y(usual), y2: y(usual), class: "median"}), dots(true), named.map(name));
}

/**
 * A row of marks for each routine and implementation, from 0 to 100%; what lies beyond is drawn just past the end.
 * Marks at one place are drawn once, so its size does not grow with the cases.
 * @template {{routine: string, implementation: string}} T
 * @param {string} title @param {T[]} cases @param {(item: T) => ?number} shareOf
 */
function stripChart(title, cases, shareOf) {
  const routines = [...groupBy(cases.filter((item) => shareOf(item) !== null), (item) => item.routine)];
  if (routines.length === 0) return null;
  const x = (share) => 60 + 500 * Math.min(share, 1.04);
  const height = 50 + 18 * routines.length;
  const row = ([routine, items], index) => {
    const groups = [...groupBy(items, (item) => item.implementation)];
    return [svg("text", {x: 54, y: 40 + 18 * index, "text-anchor": "end"}, routine), ...groups.map(([name, own], i) => {
      const places = new Set(own.map((item) => Math.round(x(shareOf(item)))));
      const top = 29 + 18 * index + 14 * i / groups.length;
      return svg("path", {d: [...places].map((place) => `M${place} ${top}v${14 / groups.length}`).join(""), stroke: colourOf(name),
                          "stroke-width": 1.5});
    })];
  };
  return svg("svg", {viewBox: `0 0 600 ${height}`, role: "img", "aria-label": title},
    svg("text", {x: 10, y: 17, class: "title"}, title),
    [0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
      svg("line", {x1: x(share), x2: x(share), y1: 26, y2: height - 20}),
      svg("text", {x: x(share), y: height - 8, "text-anchor": "middle"}, `${100 * share}%`)]),
    routines.flatMap(row));
}

/** @param {string[]} heads @param {(Child | Element)[][]} rows a cell is its content, or a `td` @param {string} style */
function table(heads, rows, style = "") {
  const cell = (content) => content instanceof HTMLTableCellElement ? content : html("td", {}, content);
  return html("div", {class: "scroll"}, html("table", {class: style},
    html("tr", {}, heads.map((head) => html("th", {}, head))), rows.map((row) => html("tr", {}, row.map(cell)))));
}

/** The same without the columns that are empty in every row. @type {typeof table} */
function fullTable(heads, rows, style) {
  const used = (_, column) => rows.some((row) => row[column] !== "");
  return table(heads.filter(used), rows.map((row) => row.filter(used)), style);
}

/**
 * Selectors, and below them what `draw` makes of their values.
 * @param {Object<string, ?string[]>} choices null for a text box @param {(...values: string[]) => Child | Child[]} draw
 */
function chooser(choices, draw) {
  const view = html("div");
  const inputs = Object.values(choices).map((options) => options
    ? html("select", {}, options.map((option) => html("option", {value: option}, option))) : html("input", {type: "search"}));
  const redraw = () => view.replaceChildren(html("div", {}, draw(...inputs.map((input) => input.value))));
  for (const input of inputs) input.addEventListener("input", redraw);
  redraw();
  return html("div", {}, html("p", {}, Object.keys(choices).map((name, i) => html("label", {}, name, inputs[i]))), view);
}
