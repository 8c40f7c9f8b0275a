"use strict";
// Turns profiles into boxes. A pair such as `total` holds the profile's figure, then the
// baseline's, and a `side` is an index into it. Nothing recurses, since a stack has any depth.

// The nodes of all the profiles, under one root: node 0. Parents precede their children.
class Stacks {
  constructor(profiles) {
    this.locations = [];
    this.parents = [-1];
    this.places = [-1];
    this.threads = [];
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
      const frames = this.locations.map(({ name, file, line, kind }) => {
        const place = byLine && line !== null ? `${file}:${line}` : file;
        const key = `${name}\n${place}`; // without the kind, which a saved baseline may have lost
        if (!known.has(key)) known.set(key, { name, file, place, kind, key, isMatch: false });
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
    Object.assign(this, { stacks, inverted, side, frames: stacks.frames(byLine), depth: 0 });
    this.self = [new Float64Array(stacks.size), new Float64Array(stacks.size)];
    for (const track of stacks.threads) {
      if (thread !== null && track.name !== thread) continue;
      track.nodes.forEach((node, index) => {
        this.self[track.side][node] += track.samples[index];
        if (track.side === side) this.depth = Math.max(this.depth, stacks.depths[node]);
      });
    }
    this.total = this.self.map((self) => {
      const total = self.slice();
      for (let node = stacks.size - 1; node > 0; node--) total[stacks.parents[node]] += total[node];
      return total;
    });
    this.root = Tree.box({ name: thread ?? "all threads", place: "", kind: "root" }, null);
    this.root.total = this.total.map((total) => total[0]);
    this.root.self = this.self.map((self) => self[0]);
    this.root.members = inverted ? this.sampledStacks() : [0];
    this.isCompared = this.root.total.every(Boolean);
  }

  // `start` is how many samples lie to its left. `members` are the nodes that it merges.
  static box(frame, parent) {
    const depth = parent ? parent.depth + 1 : 0;
    const [total, self] = [[0, 0], [0, 0]];
    return { frame, parent, depth, start: 0, total, self, members: [], children: null };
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
    const children = new Map();
    const childFor = (node) => {
      const frame = this.frameOf(node);
      if (!children.has(frame)) children.set(frame, Tree.box(frame, box));
      return children.get(frame);
    };
    if (this.inverted) this.addCallers(box, childFor);
    else this.addCallees(box, childFor);
    box.members = null;
    box.children = [...children.values()]
      .filter((child) => this.width(child))
      .sort((a, b) => this.width(b) - this.width(a) || (a.frame.key < b.frame.key ? -1 : 1));
    let { start } = box;
    for (const child of box.children) {
      child.start = start;
      start += this.width(child);
    }
    return box.children;
  }

  addCallees(box, childFor) {
    const { firstChild, nextSibling } = this.stacks;
    for (const member of box.members) {
      for (let node = firstChild[member]; node; node = nextSibling[node]) {
        const child = childFor(node);
        child.members.push(node);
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
      const child = childFor(member.next);
      member.next = this.stacks.parents[member.next];
      child.members.push(member);
      for (let side = 0; side < 2; side++) child.total[side] += this.self[side][member.node];
    }
  }

  // The box at the end of a path, or the last one on it that this view has.
  follow(path) {
    let box = this.root;
    for (const frame of path) {
      const child = this.children(box).find((candidate) => candidate.frame === frame);
      if (!child) break;
      box = child;
    }
    return box;
  }

  // How much larger its share of the samples is than in the baseline.
  change(box) {
    return box.total[0] / this.root.total[0] - box.total[1] / this.root.total[1];
  }

  // Marks the frames that hold the text. Gives a pair that counts once each sample with any of
  // them, and the node of the commonest such stack, or 0.
  search(text) {
    const wanted = text.toLowerCase();
    for (const frame of this.frames) {
      frame.isMatch = wanted !== "" && frame.key.toLowerCase().includes(wanted);
    }
    const { size, parents } = this.stacks;
    const shown = this.self[this.side];
    const isFound = new Uint8Array(size);
    const found = { total: [0, 0], node: 0 };
    let most = 0;
    for (let node = 1; node < size; node++) {
      isFound[node] = isFound[parents[node]] || this.frameOf(node).isMatch;
      if (!isFound[node]) continue;
      for (let side = 0; side < 2; side++) found.total[side] += this.self[side][node];
      if (shown[node] > most) [most, found.node] = [shown[node], node];
    }
    return found;
  }

  // The box of the first marked frame in a node's stack.
  firstMatch(node) {
    const path = [];
    for (; node; node = this.stacks.parents[node]) path.push(this.frameOf(node));
    if (!this.inverted) path.reverse();
    return this.follow(path.slice(0, path.findIndex((frame) => frame.isMatch) + 1));
  }
}
