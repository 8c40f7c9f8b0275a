// Lays a tree out from its root down. The canvas holds only the rows that are scrolled into view.

const MEMBERS_PER_DRAW = 2e6; // past this, a draw lets the page answer and goes on in the next

class Chart extends EventTarget {
  constructor(scroller, extent, canvas) {
    super();
    Object.assign(this, { scroller, extent, canvas, drawn: [], pending: 0, isSearching: false });
    scroller.addEventListener("scroll", () => this.redraw());
    darkScheme.addEventListener("change", () => this.redraw());
    new ResizeObserver(() => {
      this.setBottom(this.focus.bottom); // at another width, other boxes are too narrow to draw
      this.redraw();
    }).observe(scroller);
  }

  show(tree, path) {
    this.tree = tree;
    this.focus = tree.follow(path);
    this.drawn = [];
    this.lowestRevealed = 0;
    this.setBottom(this.focus.bottom);
    this.reveal(this.focus);
    this.redraw();
  }

  // Gives the whole width to the box at the end of a path, as the user has asked.
  zoom(path) {
    this.show(this.tree, path);
    this.dispatchEvent(new Event("zoom"));
  }

  // The boxes in the row of the focus.
  get focused() {
    return this.focus.parts ?? [this.focus];
  }

  isUnderFocus(box) {
    const { tree, focus } = this;
    return box.start < focus.start + tree.width(focus) && box.start + tree.width(box) > focus.start;
  }

  // Ends the scrolling at that row.
  setBottom(depth) {
    this.bottom = depth;
    this.extent.style.height = `${(depth + 1) * ROW}px`;
  }

  // Scrolls to a box that is out of view. The keys reach some that are too narrow to draw.
  reveal(box) {
    this.lowestRevealed = Math.max(this.lowestRevealed, box.depth);
    if (box.depth > this.bottom) this.setBottom(box.depth);
    if (!this.isInView(box)) this.scrollTo(box);
  }

  // Puts a box in the upper part of the view.
  scrollTo(box) {
    this.scroller.scrollTop = box.depth * ROW - this.scroller.clientHeight / 3;
  }

  isInView(box) {
    const { y } = this.place(box);
    return y >= 0 && y + ROW <= this.scroller.clientHeight;
  }

  redraw() {
    this.pending ||= requestAnimationFrame(() => {
      this.pending = 0;
      const { scrollTop } = this.scroller;
      this.drawn = this.layOut();
      if (this.scroller.scrollTop !== scrollTop) this.drawn = this.layOut();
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
    if (box.depth < focus.depth) return { box, x: 0, y, width: clientWidth };
    const edge = (samples) => Math.round((clientWidth * (samples - focus.start)) / tree.width(focus));
    const x = edge(box.start);
    return { box, x, y, width: edge(box.start + tree.width(box)) - x };
  }

  // Also cuts off the rows that turn out to have nothing wide enough to draw.
  layOut() {
    const { clientWidth, clientHeight, scrollTop } = this.scroller;
    const view = { clientWidth, scrollTop };
    const placed = [];
    const keep = (at) => at.y > -ROW && at.y < clientHeight && placed.push(at);
    if (!this.tree.width(this.focus)) return placed;
    for (let box = this.focus.parent; box; box = box.parent) keep(this.place(box, view));

    const waiting = [...this.focused];
    let bottom = this.lowestRevealed;
    let budget = MEMBERS_PER_DRAW;
    while (waiting.length) {
      const box = waiting.pop();
      const at = this.place(box, view);
      if (!at.width) continue;
      keep(at);
      const isAtEdge = at.y + ROW >= clientHeight;
      const isPutOff = !isAtEdge && !box.children && budget < 0;
      const isLast = isAtEdge || isPutOff;
      bottom = Math.max(bottom, isLast ? box.bottom : box.depth);
      if (isPutOff) this.redraw();
      if (isLast) continue;
      if (!box.children) budget -= box.members.length;
      for (const child of this.tree.children(box)) waiting.push(child);
    }
    if (bottom < this.bottom) this.setBottom(bottom);
    return placed;
  }
}
