"use strict";
// Turns profiles into boxes. A pair such as `total` holds the profile's figure, then the
// baseline's, and a `side` is an index into it. Nothing recurses, since a stack has any depth.

// Whether a frame stands for a whole function, and not for one of its lines.
const isWhole = (frame) => frame.whole === frame;

// The nodes of all the profiles, under one root: node 0. Parents precede their children.
class Stacks {
  constructor(profiles) {
    this.locations = [];
    this.parents = [-1];
    this.places = [-1];
    this.threads = [];
    this.isDiff = profiles.length > 1;
    profiles.forEach((profile, side) => this.add(profile, side));
    this.size = this.parents.length;
    this.depths = new Int32Array(this.size);
    this.firstChild = new Int32Array(this.size);
    this.nextSibling = new Int32Array(this.size);
    for (let node = 1; node < this.size; node++) {
      const parent = this.parents[node];
      this.depths[node] = this.depths[parent] + 1;
      this.nextSibling[node] = this.firstChild[parent];
      this.firstChild[parent] = node;
    }
    this.knownFrames = new Map();
  }

  add(profile, side) {
    const firstNode = this.parents.length;
    const firstPlace = this.locations.length;
    const renumber = (node) => (node < 0 ? 0 : firstNode + node);
    for (const [name, file, line, kind] of profile.locations) {
      this.locations.push({ name, file: profile.files[file], line, kind });
    }
    for (const parent of profile.parents) this.parents.push(renumber(parent));
    for (const place of profile.places) this.places.push(firstPlace + place);
    for (const [name, nodes, samples] of profile.threads) {
      this.threads.push({ side, name, nodes: nodes.map(renumber), samples });
    }
  }

  // For each location, the frame that stands for it. Equal frames are one object.
  frames(byLine) {
    if (!this.knownFrames.has(byLine)) {
      const known = new Map();
      const functions = byLine ? this.frames(false) : [];
      const frames = this.locations.map(({ name, file, line, kind }, index) => {
        const place = byLine && line !== null ? `${file}:${line}` : file;
        const key = `${name}\n${place}`; // without the kind, which a saved baseline may have lost
        if (!known.has(key)) {
          const frame = { name, file, place, kind, key, isMatch: false };
          frame.whole = functions[index] ?? frame;
          known.set(key, frame);
        }
        return known.get(key);
      });
      this.knownFrames.set(byLine, frames);
    }
    return this.knownFrames.get(byLine);
  }
}

// One view of the stacks. A box gets its children when they are first asked for, since a whole
// inverted tree can be as large as the square of the profile.
class Tree {
  constructor(stacks, { thread, inverted, byLine, side }) {
    Object.assign(this, { stacks, thread, inverted, byLine, side, frames: stacks.frames(byLine) });
    this.self = [new Float64Array(stacks.size), new Float64Array(stacks.size)];
    for (const track of stacks.threads) {
      if (thread !== null && track.name !== thread) continue;
      track.nodes.forEach((node, index) => (this.self[track.side][node] += track.samples[index]));
    }
    this.total = this.self.map((self) => {
      const total = self.slice();
      for (let node = stacks.size - 1; node > 0; node--) total[stacks.parents[node]] += total[node];
      return total;
    });
    // For each node, the depth of the deepest stack that is shown and passes through it.
    this.bottoms = stacks.depths.map((depth, node) => (this.self[side][node] ? depth : 0));
    for (let node = stacks.size - 1; node > 0; node--) {
      const parent = stacks.parents[node];
      this.bottoms[parent] = Math.max(this.bottoms[parent], this.bottoms[node]);
    }
    this.isCompared = stacks.isDiff && this.total.every((total) => total[0]);
    // An edit moves lines, so two runs are only ever compared by function.
    if (byLine && this.isCompared) {
      this.functions = new Tree(stacks, { thread, inverted, byLine: false, side });
    }
    this.plant([]);
  }

  // Starts the boxes afresh. The `trunk` is a path of functions that is not split by line, but
  // for the last function, whose lines lie side by side.
  plant(trunk) {
    this.trunk = trunk;
    const frame = { name: this.thread ?? "all threads", place: "", kind: "root" };
    this.root = Object.assign(Tree.box(frame, null), {
      total: this.total.map((total) => total[0]),
      self: this.self.map((self) => self[0]),
      members: this.inverted ? this.sampledStacks() : [0],
      bottom: this.bottoms[0],
    });
  }

  // `start` is how many samples lie to its left, and `bottom` is the depth of its deepest stack.
  // `members` are the nodes that it merges. Where lines are shown in a difference, `whole` is the
  // box that its function has without them.
  static box(frame, parent) {
    const depth = parent ? parent.depth + 1 : 0;
    const counts = { start: 0, bottom: depth, total: [0, 0], self: [0, 0], hottest: null };
    return { frame, parent, depth, ...counts, members: [], children: null, whole: null };
  }

  // The frames that lead from the root to a box.
  static path(box) {
    const frames = [];
    for (; box.parent; box = box.parent) frames.push(box.frame);
    return frames.reverse();
  }

  // Inverted, a member is a sampled stack, and the node that the walk outwards comes to next.
  sampledStacks() {
    const members = [];
    for (let node = 1; node < this.stacks.size; node++) {
      if (this.self[0][node] || this.self[1][node]) members.push({ node, next: node });
    }
    return members;
  }

  frameOf(node) {
    return this.frames[this.stacks.places[node]];
  }

  width(box) {
    return box.total[this.side];
  }

  // The children that have a width, widest first.
  children(box) {
    if (box.children) return box.children;
    const next = !box.parent || isWhole(box.frame) ? this.trunk[box.depth] : null;
    const isOnTrunk = (frame) => frame.whole.key === next?.key;
    const isTrunkSplit = box.depth === this.trunk.length - 1;
    const children = new Map();
    const lines = new Map(); // for each child, the samples of each line
    const childFor = (node, samples) => {
      let frame = this.frameOf(node);
      if (isOnTrunk(frame) && !isTrunkSplit) frame = frame.whole;
      if (!children.has(frame)) children.set(frame, Tree.box(frame, box));
      const child = children.get(frame);
      const { line } = this.stacks.locations[this.stacks.places[node]];
      if (samples && line !== null) {
        if (!lines.has(child)) lines.set(child, new Map());
        const ofLine = lines.get(child);
        ofLine.set(line, (ofLine.get(line) ?? 0) + samples);
      }
      return child;
    };
    if (this.inverted) this.addCallers(box, childFor);
    else this.addCallees(box, childFor);
    for (const [child, ofLine] of lines) {
      const [line, most] = [...ofLine].reduce((a, b) => ((b[1] - a[1] || a[0] - b[0]) > 0 ? b : a));
      child.hottest = { line, counts: this.side ? [0, most] : [most, 0] };
    }
    box.members = null;
    box.children = [...children.values()]
      .filter((child) => this.width(child))
      .sort(
        (a, b) =>
          isOnTrunk(b.frame) - isOnTrunk(a.frame) ||
          this.width(b) - this.width(a) ||
          (a.frame.key < b.frame.key ? -1 : 1),
      );
    const wholes = this.functions?.children(box.whole ?? this.functions.root) ?? [];
    const wholeOf = new Map(wholes.map((whole) => [whole.frame, whole]));
    let { start } = box;
    for (const child of box.children) {
      child.whole = wholeOf.get(child.frame.whole) ?? null;
      child.start = start;
      start += this.width(child);
    }
    return box.children;
  }

  addCallees(box, childFor) {
    const { firstChild, nextSibling } = this.stacks;
    for (const member of box.members) {
      for (let node = firstChild[member]; node; node = nextSibling[node]) {
        const child = childFor(node, this.total[this.side][node]);
        child.members.push(node);
        child.bottom = Math.max(child.bottom, this.bottoms[node]);
        for (let side = 0; side < 2; side++) {
          child.total[side] += this.total[side][node];
          child.self[side] += this.self[side][node];
        }
      }
    }
  }

  addCallers(box, childFor) {
    for (const member of box.members) {
      if (!member.next) continue;
      const shown = this.self[this.side][member.node];
      const child = childFor(member.next, shown);
      member.next = this.stacks.parents[member.next];
      child.members.push(member);
      if (shown) child.bottom = Math.max(child.bottom, this.stacks.depths[member.node]);
      for (let side = 0; side < 2; side++) child.total[side] += this.self[side][member.node];
    }
  }

  // The box at the end of a path, or the last one on it that this view has. The path may come
  // from another view. If it ends at a function where lines are shown, the result spans that
  // function's lines, and has them as its `parts`.
  follow(path) {
    if (!this.byLine) return this.descend(path.map((frame) => frame.whole));
    const functions = path.filter(isWhole); // they precede the lines
    const trunk = functions.length ? path.slice(0, functions.length + 1).map((it) => it.whole) : [];
    if (trunk.length || this.trunk.length) this.plant(trunk);
    const isSpan = path.length > 0 && path.length === functions.length;
    const box = this.descend(isSpan ? path.slice(0, -1) : path);
    if (!isSpan) return box;
    if (box.depth < trunk.length - 1) return this.follow(trunk.slice(0, box.depth));
    const parts = this.children(box).filter((child) => child.frame.whole.key === trunk.at(-1).key);
    if (!parts.length) return this.follow(trunk.slice(0, -1));
    const span = Object.assign(Tree.box(parts[0].frame.whole, box), { parts, start: box.start });
    for (const part of parts) {
      span.total[this.side] += this.width(part);
      span.bottom = Math.max(span.bottom, part.bottom);
    }
    return span;
  }

  descend(path) {
    let box = this.root;
    for (const { key } of path) {
      const child = this.children(box).find((candidate) => candidate.frame.key === key);
      if (!child) break;
      box = child;
    }
    return box;
  }

  // How much larger its function's share of the samples is than in the baseline.
  change(box) {
    const { total } = box.whole ?? box;
    return total[0] / this.root.total[0] - total[1] / this.root.total[1];
  }

  // Marks the frames that hold the text. Gives a pair that counts once each sample with any of
  // them, and the node of the commonest such stack, or 0. `isByLine` if a line number matched.
  search(text) {
    const wanted = text.toLowerCase();
    const holdsText = (frame) => wanted !== "" && frame.key.toLowerCase().includes(wanted);
    for (const frame of this.frames) {
      frame.isMatch = holdsText(frame);
      if (!isWhole(frame)) frame.whole.isMatch = holdsText(frame.whole);
    }
    const isByLine = this.frames.some((frame) => frame.isMatch && !frame.whole.isMatch);
    const { size, parents } = this.stacks;
    const shown = this.self[this.side];
    const isFound = new Uint8Array(size);
    const found = { total: [0, 0], node: 0, isByLine };
    let most = 0;
    for (let node = 1; node < size; node++) {
      isFound[node] = isFound[parents[node]] || this.frameOf(node).isMatch;
      if (!isFound[node]) continue;
      for (let side = 0; side < 2; side++) found.total[side] += this.self[side][node];
      if (shown[node] > most) [most, found.node] = [shown[node], node];
    }
    return found;
  }

  // The path to the first marked frame in a node's stack.
  firstMatch(node) {
    const path = [];
    for (; node; node = this.stacks.parents[node]) path.push(this.frameOf(node));
    if (!this.inverted) path.reverse();
    return path.slice(0, path.findIndex((frame) => frame.isMatch) + 1);
  }
}
