// Connects the controls to the chart. Names from the target are only ever set as text.

const element = (id) => document.getElementById(id);
const profiles = JSON.parse(element("data").textContent);
const stacks = new Stacks(profiles);
const threads = [...new Set(stacks.threads.map((thread) => thread.name))];
const chart = new Chart(element("scroller"), element("extent"), element("canvas"));
const cursor = new Cursor(
  chart,
  { outline: element("outline"), tooltip: element("tooltip"), announcer: element("announcer") },
  (box) => describe(chart.tree, box),
);
// The zoom of the plain view and of the inverted one. It outlasts a view that lacks part of it.
const zooms = [[], []];
let found;

const direction = () => Number(element("inverted").checked);

function rebuild() {
  const tree = new Tree(stacks, {
    thread: threads[element("thread").selectedIndex - 1] ?? null,
    inverted: element("inverted").checked,
    byLine: element("lines").checked,
    side: element("widths").selectedIndex,
  });
  cursor.clear();
  chart.show(tree, zooms[direction()]);
  element("reset").disabled = !chart.focus.parent;
  element("summary").textContent = summary(tree);
  element("empty").hidden = tree.width(tree.root) > 0;
  showLegend();
  search();
}

function summary(tree) {
  const [now, before] = tree.root.total.map(samples);
  if (tree.isCompared) return `${now}; baseline: ${before}`;
  const count = tree.root.total[1] ? `${before} in the baseline` : now;
  return stacks.isDiff ? `${count}. ${whyNotCompared(tree)}` : count;
}

// Each zoom is an entry in the browser's history.
function remember() {
  history.pushState({ inverted: element("inverted").checked, path: zooms[direction()] }, "");
}

function recall() {
  const { inverted, path } = history.state ?? { inverted: false, path: [] };
  element("inverted").checked = inverted;
  zooms[direction()] = path;
  rebuild();
}

function noteZoom() {
  const [before, now] = [zooms[direction()], Tree.path(chart.focus)];
  zooms[direction()] = now;
  element("reset").disabled = !chart.focus.parent;
  const isSame = now.length === before.length && now.every(({ key }, at) => key === before[at].key);
  if (!isSame) remember();
}

function showLegend() {
  const kinds = new Set(stacks.locations.map((location) => location.kind));
  const share = chart.tree.byLine ? "function's share" : "share";
  const entries = chart.tree.isCompared
    ? [{ title: `${share} grew`, hue: GREW_HUE }, { title: `${share} shrank`, hue: SHRANK_HUE }]
    : [...KINDS.keys()].filter((kind) => kinds.has(kind)).map((kind) => KINDS.get(kind));
  const swatches = entries.map(({ title, hue }) => {
    const swatch = Object.assign(document.createElement("span"), { textContent: title });
    swatch.style.setProperty("--colour", tint(hue, 1));
    return swatch;
  });
  element("legend").replaceChildren(...swatches);
}

function search() {
  const text = element("search").value;
  found = chart.tree.search(text);
  const figure = (found.isByLine ? shownFigure : figures)(chart.tree, found.total);
  element("matches").textContent = text && `Found in ${figure}`;
  chart.isSearching = text !== "";
  chart.redraw();
}

function pressInSearch(event) {
  if (event.key === "Enter" && found.node) {
    chart.scroller.focus();
    cursor.zoom(chart.tree.firstMatch(found.node));
  } else if (event.key === "Escape") {
    element("search").value = "";
    search();
    chart.scroller.focus();
  }
}

function resetZoom() {
  cursor.clear();
  chart.zoom([]);
}

function pressAnywhere(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.target === element("search")) {
    pressInSearch(event);
  } else if (event.key === "Escape") {
    resetZoom();
  } else if (event.key === "/") {
    event.preventDefault();
    element("search").focus();
    element("search").select();
  }
}

element("title").textContent = profiles[0].title;
for (const name of threads) element("thread").add(new Option(name));
element("widths").hidden = !stacks.isDiff;
for (const id of ["thread", "widths", "inverted", "lines"]) {
  element(id).addEventListener("change", rebuild);
}
element("inverted").addEventListener("change", remember);
element("search").addEventListener("input", search);
element("reset").addEventListener("click", () => {
  resetZoom();
  chart.scroller.focus(); // the button is disabled now, and would swallow the keys
});
chart.addEventListener("zoom", noteZoom);
addEventListener("popstate", recall);
darkScheme.addEventListener("change", showLegend);
addEventListener("keydown", pressAnywhere);
recall();
chart.scroller.focus();
