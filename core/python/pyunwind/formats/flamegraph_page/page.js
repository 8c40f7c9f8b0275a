// Connects the controls to the chart. Names from the target are only ever set as text.

const element = (id) => document.getElementById(id);
const profiles = JSON.parse(element("data").textContent);
const isDiff = profiles.length > 1;
const stacks = new Stacks(profiles);
const threads = [...new Set(stacks.threads.map((thread) => thread.name))];
const chart = new Chart(element("scroller"), element("extent"), element("canvas"));
const cursor = new Cursor(
  chart,
  { outline: element("outline"), tooltip: element("tooltip"), announcer: element("announcer") },
  describe,
);
let found;

const samples = (count) => `${count.toLocaleString("en")} sample${count === 1 ? "" : "s"}`;

function portion(counts, side) {
  const percent = (100 * counts[side]) / (chart.tree.root.total[side] || 1);
  return `${samples(counts[side])} (${percent && percent < 0.05 ? "<0.1" : percent.toFixed(1)}%)`;
}

// The name, the place, and then the figures.
function describe(box) {
  const { tree } = chart;
  const { name, place, kind } = box.frame;
  const note = kind === "python" ? "" : KINDS.get(kind)?.title;
  const lines = [name, place && note ? `${place} (${note})` : place || note || ""];
  if (tree.inverted && box.parent) {
    lines.push(`${box.depth === 1 ? "Self" : "On this path"}: ${portion(box.total, 0)}`);
  } else {
    lines.push(`Total: ${portion(box.total, 0)}`);
    if (box.parent) lines.push(`Self: ${portion(box.self, 0)}`);
    else if (box.self[0]) lines.push(`Without frames: ${portion(box.self, 0)}`);
  }
  if (isDiff) lines.push(`Baseline: ${portion(box.total, 1)}`);
  if (tree.isCompared && box.parent) {
    const points = Math.round(1000 * tree.change(box)) / 10;
    lines.push(`Change: ${points > 0 ? "+" : ""}${points.toFixed(1)} points`);
  }
  return lines;
}

function rebuild() {
  const tree = new Tree(stacks, {
    thread: threads[element("thread").selectedIndex - 1] ?? null,
    inverted: element("inverted").checked,
    byLine: element("lines").checked,
    side: element("widths").selectedIndex,
  });
  const path = chart.tree?.inverted === tree.inverted ? Tree.path(chart.focus) : [];
  cursor.clear();
  chart.show(tree, tree.follow(path));
  const [now, before] = tree.root.total;
  element("summary").textContent = samples(now) + (isDiff ? `; baseline: ${samples(before)}` : "");
  element("empty").hidden = tree.width(tree.root) > 0;
  showLegend();
  search();
}

function showLegend() {
  const kinds = new Set(stacks.locations.map((location) => location.kind));
  const entries = chart.tree.isCompared
    ? [{ title: "share grew", hue: GREW_HUE }, { title: "share shrank", hue: SHRANK_HUE }]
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
  const baseline = isDiff ? `; baseline: ${portion(found.total, 1)}` : "";
  element("matches").textContent = text && `Found in ${portion(found.total, 0)}${baseline}`;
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
  chart.zoom(chart.tree.root);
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
element("widths").hidden = !isDiff;
for (const id of ["thread", "widths", "inverted", "lines"]) {
  element(id).addEventListener("change", rebuild);
}
element("search").addEventListener("input", search);
element("reset").addEventListener("click", () => {
  resetZoom();
  chart.scroller.focus(); // the button is disabled now, and would swallow the keys
});
chart.addEventListener("zoom", () => (element("reset").disabled = !chart.focus.parent));
darkScheme.addEventListener("change", showLegend);
addEventListener("keydown", pressAnywhere);
rebuild();
chart.scroller.focus();
