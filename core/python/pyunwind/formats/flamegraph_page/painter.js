// Gives boxes their colours and labels.

const ROW = 22; // pixels, as is the next
const NARROWEST_LABEL = 30;
const FULL_COLOUR_CHANGE = 0.25; // of all samples
const SMALLEST_CHANGE = 0.0005; // less reads as 0.0 points
const MATCH_HUE = 340; // in OKLCH, where all hues look equally bright
const GREW_HUE = 25;
const SHRANK_HUE = 255;

// The type tells the kinds apart where the colour shows something else.
const KINDS = new Map([
  ["python", { title: "Python", hue: 52, hueSpread: 44, type: "" }],
  ["native", { title: "native", hue: 235, hueSpread: 24, type: "italic" }],
  ["gc", { title: "garbage collection", hue: 150, hueSpread: 0, type: "bold" }],
  ["task", { title: "task", hue: 302, hueSpread: 0, type: "bold" }],
]);

const darkScheme = matchMedia("(prefers-color-scheme: dark)");

// A strength of 0 is a grey near the background, and 1 is the full colour. Both arguments are
// rounded, since a browser is slow to parse thousands of distinct colours.
function tint(hue, strength) {
  const level = Math.round(40 * strength);
  const lightness = darkScheme.matches ? 330 + 5 * level : 930 - 4 * level;
  return `oklch(${lightness}e-3 ${35 * level}e-4 ${4 * Math.round(hue / 4)})`;
}

// A number from 0 to 1 that depends on the text alone.
function scatter(text) {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x9e3779b1);
  return (hash >>> 0) / 2 ** 32;
}

function colourOf(box, { tree, focus, isSearching }) {
  const { frame } = box;
  if (frame.isMatch) return tint(MATCH_HUE, 1);
  if (isSearching || !box.parent || box.depth < focus.depth) return tint(0, 0);
  if (tree.isCompared) {
    const change = tree.change(box);
    if (Math.abs(change) < SMALLEST_CHANGE) return tint(0, 0);
    // The curve is steep at first, so that a change of one point is plain to see.
    const strength = Math.min(1, Math.abs(change) / FULL_COLOUR_CHANGE) ** 0.2;
    return tint(change > 0 ? GREW_HUE : SHRANK_HUE, strength);
  }
  // The functions of a file share a hue.
  const { hue, hueSpread } = KINDS.get(frame.kind);
  frame.hue ??= hue + hueSpread * (scatter(frame.file) - 0.5);
  frame.strength ??= 0.65 + 0.3 * scatter(frame.name);
  return tint(frame.hue, frame.strength);
}

function drawLabel(pen, tree, box, x, y, room) {
  const { name, place, kind } = box.frame;
  pen.font = `${KINDS.get(kind)?.type ?? ""} 12px system-ui, sans-serif`;
  const measure = (text) => pen.measureText(text).width;
  const characters = [...name.slice(0, room)];
  let text = characters.join("");
  for (let count = characters.length; count && measure(text) > room; ) {
    count = Math.min(count - 1, Math.floor((count * room) / measure(text)));
    text = count ? `${characters.slice(0, count).join("")}…` : "";
  }
  pen.fillStyle = darkScheme.matches ? "#fff" : "#16181d";
  pen.fillText(text, x, y);
  const file = place.slice(place.lastIndexOf("/") + 1);
  // A line's box has the colour of its function, whose figure would mislead there.
  const change = tree.isCompared && box.parent && isWhole(box.frame) ? tree.change(box) : 0;
  const isChanged = Math.abs(change) >= SMALLEST_CHANGE;
  const notes = isChanged ? [`${points(change)}  ${file}`, points(change)] : [file];
  const offset = measure(text) + 8;
  const note = notes.find((each) => offset + measure(each) <= room);
  if (text === name && note) {
    pen.fillStyle = darkScheme.matches ? "#fffc" : "#16181dbb";
    pen.fillText(note, x + offset, y);
  }
}

function paint(chart) {
  const { canvas } = chart;
  const { clientWidth, clientHeight } = chart.scroller;
  canvas.width = Math.round(clientWidth * devicePixelRatio);
  canvas.height = Math.round(clientHeight * devicePixelRatio);
  canvas.style.width = `${clientWidth}px`;
  canvas.style.height = `${clientHeight}px`;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = "middle";
  for (const { box, x, y, width } of chart.drawn) {
    pen.fillStyle = colourOf(box, chart);
    pen.fillRect(x, y, width > 3 ? width - 1 : width, ROW - 1);
    if (width >= NARROWEST_LABEL) drawLabel(pen, chart.tree, box, x + 5, y + ROW / 2, width - 10);
  }
}
