// The box that the mouse or the arrow keys point at, with its outline and its tooltip.
// For the keys, the tooltip is docked under the chart, where it covers nothing.

class Cursor {
  // `describe` gives the lines of a box's tooltip. Screen readers speak the `announcer`.
  constructor(chart, { outline, tooltip, announcer }, describe) {
    Object.assign(this, { chart, outline, tooltip, announcer, describe, box: null, mouse: null });
    const { canvas, scroller } = chart;
    canvas.addEventListener("mousemove", (event) => this.hover(event));
    canvas.addEventListener("mouseleave", () => this.mouse && this.clear());
    canvas.addEventListener("click", (event) => {
      this.hover(event);
      if (this.box) chart.zoom(Tree.path(this.box));
    });
    scroller.addEventListener("keydown", (event) => this.press(event));
    scroller.addEventListener("keyup", ({ key }) => {
      if (key === "Tab" && chart.drawn.length) this.select(this.firstInView()); // shows the focus
    });
    scroller.addEventListener("blur", () => this.clear());
    chart.addEventListener("draw", () => this.update());
  }

  clear() {
    this.box = this.mouse = null;
    this.update();
  }

  hover({ clientX, clientY }) {
    this.mouse = { x: clientX, y: clientY };
    this.update();
  }

  select(box) {
    Object.assign(this, { box, mouse: null });
    this.announcer.textContent = this.describe(box).filter(Boolean).join(". ");
    this.update(); // first, since the tooltip takes room from the chart
    this.chart.reveal(box);
    this.update();
  }

  press(event) {
    const { chart, box } = this;
    if (event.altKey || event.ctrlKey || event.metaKey || !chart.tree.width(chart.focus)) return;
    if (event.key.startsWith("Arrow")) {
      const isShown = box && chart.isInView(box);
      this.select(isShown ? (this.step(event.key) ?? box) : this.firstInView());
    } else if (event.key === "Enter" && box) {
      this.zoom(Tree.path(box));
    } else if (event.key === "Backspace") {
      this.zoom(Tree.path(chart.focus).slice(0, -1));
    } else {
      return;
    }
    event.preventDefault();
  }

  zoom(path) {
    const { chart } = this;
    chart.zoom(path);
    this.select(chart.focused[0]);
    const isLow = chart.place(chart.focus).y > chart.scroller.clientHeight / 2;
    if (isLow) chart.scrollTo(chart.focus); // to show what the zoom opened
  }

  firstInView() {
    const { chart } = this;
    const [first] = chart.focused;
    if (chart.isInView(first)) return first;
    return chart.drawn.find((at) => chart.isInView(at.box))?.box ?? first;
  }

  step(key) {
    const { box, chart } = this;
    const { tree, focus, drawn } = chart;
    if (key === "ArrowUp") return box.parent;
    if (key === "ArrowDown") {
      // Above the focus, only its own callers are shown.
      return tree.children(box).find((child) => chart.isUnderFocus(child));
    }
    if (!box.parent || box.depth < focus.depth) return null;
    // Siblings that are too narrow to draw can be reached too.
    const row = drawn.filter((at) => at.box.depth === box.depth).map((at) => at.box);
    const direction = key === "ArrowRight" ? 1 : -1;
    const distance = (other) => direction * (other.start - box.start);
    return row
      .concat(box.parent.children)
      .filter((other) => distance(other) > 0 && chart.isUnderFocus(other))
      .reduce((best, other) => (best && distance(best) < distance(other) ? best : other), null);
  }

  update() {
    const { chart, outline, tooltip, mouse } = this;
    const corner = chart.canvas.getBoundingClientRect();
    if (mouse) this.box = chart.boxAt(mouse.x - corner.x, mouse.y - corner.y);
    const { box } = this;
    outline.hidden = tooltip.hidden = !box;
    tooltip.classList.toggle("docked", !mouse);
    chart.canvas.style.cursor = box ? "pointer" : "";
    if (!box) return;

    const { x, width } = chart.place(box);
    outline.style.left = `${x}px`;
    outline.style.top = `${box.depth * ROW}px`;
    outline.style.width = `${Math.max(2, width - 1)}px`;
    outline.style.height = `${ROW - 1}px`;
    const lines = this.describe(box).map((textContent) =>
      Object.assign(document.createElement("div"), { textContent }),
    );
    tooltip.replaceChildren(...lines);
    if (mouse) this.moveTooltip(mouse);
  }

  moveTooltip({ x, y }) {
    const { tooltip } = this;
    tooltip.style.left = "0"; // so that the window's edge does not squeeze it while it is measured
    const beside = (at, size, room) => Math.max(0, at + 16 + size > room ? at - 16 - size : at + 16);
    tooltip.style.top = `${beside(y, tooltip.offsetHeight, innerHeight)}px`;
    tooltip.style.left = `${beside(x, tooltip.offsetWidth, innerWidth)}px`;
  }
}
