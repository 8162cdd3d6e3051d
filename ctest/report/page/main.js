// The page: it opens on the subject that its address names, or else on the worst suspect.

const sheetView = html("div");
const caseView = html("div");
const picker = html("select", {}, subjects.map((subject) => html("option", {value: addressOf(subject)}, subject.label)));
const paper = html("div", {id: "paper"});
const chosen = () => subjects.find((subject) => addressOf(subject) === location.hash) ?? subjects[0];

/** @type {?Subject} the one to print, in place of all suspects */
let toPrint = null;

/** @param {string} text @param {() => ?Subject} subject */
function printButton(text, subject) {
  const button = html("button", {type: "button"}, text);
  button.addEventListener("click", () => {
    toPrint = subject();
    print();
  });
  return button;
}

function show() {
  const subject = chosen();
  picker.value = addressOf(subject);
  sheetView.replaceChildren(sheet(subject, false));
  caseView.replaceChildren(html("div", {}, caseViews(subject)));
}

const device = subjects.length > 0 && html("section", {id: "device"},
  html("p", {class: "tools"}, subjects.length > 1 && html("label", {}, "Show", picker), printButton("Print this sheet", chosen),
       suspects.length > 1 && printButton(`Print all ${suspects.length} suspects`, () => null)), sheetView);
const overview = [nodeMap(), fabricMatrix(), sideBySide(), grid(), comparison()];
fill(document.querySelector("main"), {},
     [verdict(), suspectTable(), suspects.length > 0 ? [device, ...overview] : [...overview, device], caseView]);
if (device) show();

picker.addEventListener("input", () => { location.hash = picker.value; });
addEventListener("hashchange", () => {
  if (!device) return;
  show();
  device.scrollIntoView();
});
addEventListener("beforeprint", () => {
  paper.replaceChildren(...(toPrint ? [toPrint] : suspects).map((subject) => sheet(subject, true)));
  document.body.classList.toggle("sheets", paper.hasChildNodes());
});
addEventListener("afterprint", () => { toPrint = null; });
document.body.append(paper);
document.body.dataset.ready = "yes";
