// Lays a tree out from its root down. The canvas holds only the rows that are scrolled into view.

const MEMBERS_PER_DRAW = 2e6; // past this, a draw lets the page answer and goes on in the next

class Chart extends EventTarget {
  constructor(scroller, extent, canvas) {
    super();
    Object.assign(this, { scroller, extent, canvas, drawn: [], pending: 0, isSearching: false });
    scroller.addEventListener("scroll", () => this.redraw());
    darkScheme.addEventListener("change", () => this.redraw());
    new ResizeObserver(() => this.redraw()).observe(scroller);
  }

  show(tree, focus) {
    this.tree = tree;
    this.drawn = [];
    this.extent.style.height = `${(tree.depth + 1) * ROW}px`;
    this.zoom(focus);
  }

  // Gives a box the whole width.
  zoom(box) {
    this.focus = box;
    this.reveal(box);
    this.redraw();
    this.dispatchEvent(new Event("zoom"));
  }

  // Scrolls a box that is out of view to the upper part of it.
  reveal(box) {
    if (this.isInView(box)) return;
    this.scroller.scrollTop = box.depth * ROW - this.scroller.clientHeight / 3;
  }

  isInView(box) {
    const { y } = this.place(box);
    return y >= 0 && y + ROW <= this.scroller.clientHeight;
  }

  redraw() {
    this.pending ||= requestAnimationFrame(() => {
      this.pending = 0;
      this.drawn = this.layOut();
      paint(this);
      this.dispatchEvent(new Event("draw"));
    });
  }

  boxAt(x, y) {
    const isHit = (at) => x >= at.x && x < at.x + at.width && y >= at.y && y < at.y + ROW;
    return this.drawn.find(isHit)?.box;
  }

  // Edges fall on whole pixels. So a row has at most a box a pixel, however many it really has,
  // and each column of pixels shows one true stack.
  place(box, { clientWidth, scrollTop } = this.scroller) {
    const { tree, focus } = this;
    const y = box.depth * ROW - Math.round(scrollTop);
    if (box.depth <= focus.depth) return { box, x: 0, y, width: clientWidth };
    const edge = (samples) => Math.round((clientWidth * (samples - focus.start)) / tree.width(focus));
    const x = edge(box.start);
    return { box, x, y, width: edge(box.start + tree.width(box)) - x };
  }

  layOut() {
    const { clientWidth, clientHeight, scrollTop } = this.scroller;
    const view = { clientWidth, scrollTop };
    const placed = [];
    const keep = (at) => at.y > -ROW && at.y < clientHeight && placed.push(at);
    if (!this.tree.width(this.focus)) return placed;
    for (let box = this.focus.parent; box; box = box.parent) keep(this.place(box, view));

    const waiting = [this.focus];
    let budget = MEMBERS_PER_DRAW;
    while (waiting.length) {
      const box = waiting.pop();
      const at = this.place(box, view);
      if (!at.width) continue;
      keep(at);
      if (at.y + ROW >= clientHeight) continue;
      if (!box.children) {
        if (budget < 0) {
          this.redraw();
          continue;
        }
        budget -= box.members.length;
      }
      for (const child of this.tree.children(box)) waiting.push(child);
    }
    return placed;
  }
}
