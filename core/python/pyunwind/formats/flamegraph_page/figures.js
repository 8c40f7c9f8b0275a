// Puts the figures of a tree into words.

const LONGEST_TEXT = 200; // characters of a name or a path, so that the figures stay in the window
const KEPT_START = 40;

const samples = (count) => `${count.toLocaleString("en")} sample${count === 1 ? "" : "s"}`;

// Cuts the middle, since the end holds the name of the file or the method.
function shorten(text) {
  const characters = [...text];
  if (characters.length <= LONGEST_TEXT) return text;
  characters.splice(KEPT_START, characters.length - LONGEST_TEXT + 1, "…");
  return characters.join("");
}

// A change of share, in percentage points.
function points(change) {
  const rounded = Math.round(1000 * change) / 10;
  return `${rounded > 0 ? "+" : ""}${rounded.toFixed(1)}`;
}

function portion(tree, count, side) {
  const percent = (100 * count) / (tree.root.total[side] || 1);
  return `${samples(count)} (${percent && percent < 0.05 ? "<0.1" : percent.toFixed(1)}%)`;
}

// The figure of the side that gives the widths.
function shownFigure(tree, counts) {
  return portion(tree, counts[tree.side], tree.side) + (tree.side ? " in the baseline" : "");
}

// The figures of both sides, where they can be compared.
function figures(tree, counts) {
  if (!tree.isCompared) return shownFigure(tree, counts);
  return `${portion(tree, counts[0], 0)}; baseline: ${portion(tree, counts[1], 1)}`;
}

// Why a difference has nothing to compare, or "".
function whyNotCompared({ stacks, root, isCompared }) {
  if (!stacks.isDiff || isCompared) return "";
  const side = root.total[1] ? 0 : 1;
  const name = side ? "the baseline" : "this profile";
  return stacks.threads.some((thread) => thread.side === side)
    ? `Not compared: no thread of ${name} is paired with this one`
    : `Not compared: ${name} has no samples`;
}

// The lines of a tooltip: the name, the place, and then the figures.
function describe(tree, box) {
  const { name, kind } = box.frame;
  const place = shorten(box.frame.place);
  const note = kind === "python" ? "" : KINDS.get(kind)?.title;
  const lines = [shorten(name), place && note ? `${place} (${note})` : place || note || ""];
  const whole = box.whole ?? box;
  const hasLine = box.frame.place !== box.frame.file;
  // The lines of its callers also split a frame that has none itself.
  const isPart = box.whole && (hasLine || tree.width(box) < tree.width(whole));
  const add = (label, text) => lines.push(`${label}${isPart ? " (function)" : ""}: ${text}`);
  if (isPart) lines.push(`This ${hasLine ? "line" : "box"}: ${shownFigure(tree, box.total)}`);
  if (tree.inverted && box.parent) {
    add(box.depth === 1 ? "Self" : "On this path", figures(tree, whole.total));
  } else {
    add("Total", figures(tree, whole.total));
    if (box.parent) add("Self", figures(tree, whole.self));
    else if (box.self.some(Boolean)) add("Without frames", figures(tree, box.self));
  }
  if (tree.isCompared && box.parent) add("Change", `${points(tree.change(box))} points`);
  if (box.hottest && isWhole(box.frame)) {
    const { line, counts } = box.hottest;
    lines.push(`Hottest line: ${line}, with ${shownFigure(tree, counts)}`);
  }
  const doubt = whyNotCompared(tree);
  return doubt ? [...lines, doubt] : lines;
}
