// Usage: node readers.js speedscope|gecko FILE...
// Opens files with the viewer's own code, and prints what it made of them as a list in JSON.
//
// Neither package exports its importer. So each bundle is run up to where it would start a page or
// a daemon, and hands over the importer there. The minified names below belong to the releases
// that tools/fetch-readers pins.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const modules = path.join(path.dirname(process.execPath), "../lib/node_modules");

globalThis.fetch = (address) => {
  throw new Error(`the reader tried to fetch ${address}`);
};
console.log = () => {};

function runBundle(file, entry, replacement) {
  const source = fs.readFileSync(file, "utf8").replace(/^#!.*/, "");
  if (!source.includes(entry)) throw new Error(`${file} is not the pinned release`);
  const found = {};
  const run = new Function("require", "__dirname", "found", source.replace(entry, replacement));
  run(require, path.dirname(file), found);
  return found;
}

function speedscope() {
  const release = path.join(modules, "speedscope/dist/release");
  const schema = require(path.join(release, "file-format-schema.json"));
  const validate = new (require(path.join(modules, "ajv")))().compile(schema);
  const found = runBundle(
    path.join(release, "speedscope-Y2522XSH.js"),
    "var Nf=k(",
    "found.importer=(Sf(),kf);return;var Nf=k(",
  );
  return async (file) => {
    const bytes = fs.readFileSync(file);
    if (!validate(JSON.parse(bytes))) throw new Error(JSON.stringify(validate.errors));
    // Under a name without an ending, the content alone has to tell the format.
    const buffer = new Uint8Array(bytes).buffer;
    const group = await found.importer.importProfilesFromArrayBuffer("profile", buffer);
    const threads = [];
    for (const profile of group.profiles) {
      await profile.demangle();
      profile.forEachCallGrouped(() => {}, () => {}); // as the "left heavy" view does
      let time = 0;
      const samples = profile.samples.map((node, index) => {
        const frames = [];
        for (; !node.isRoot(); node = node.parent) {
          frames.push([node.frame.name, node.frame.file ?? "", node.frame.line ?? null]);
        }
        const weight = profile.weights[index];
        return { frames: frames.reverse(), time: (time += weight) - weight, weight };
      });
      const total = profile.getTotalNonIdleWeight();
      threads.push({ name: profile.getName(), unit: profile.getWeightUnit(), total, samples });
    }
    return { title: group.name, threads };
  };
}

function gecko() {
  const found = runBundle(
    path.join(modules, "@firefox-devtools/profiler-cli/dist/profiler-cli.js"),
    "Gle().catch(",
    "found.load=w3;found.selectors=Je;(",
  );
  return async (file) => {
    const state = (await found.load(path.resolve(file))).store.getState();
    const { meta, threads } = state.profileView.profile;
    if (!meta.symbolicated) throw new Error("the reader would ask a server for symbols");
    const describe = (_, index) => {
      const selectors = found.selectors(index);
      const thread = selectors.getFilteredThread(state);
      const { stackTable, frameTable, funcTable, resourceTable, stringTable } = thread;
      const frame = (row) => {
        const func = frameTable.func[row];
        const resource = funcTable.flags[func] & 4 ? funcTable.resource[func] : null;
        return [
          stringTable.getString(funcTable.name[func]),
          resource === null ? "" : stringTable.getString(resourceTable.name[resource]),
          frameTable.flags[row] & 16 ? frameTable.line[row] : null,
          meta.categories[frameTable.category[row]].name,
          func,
        ];
      };
      const samples = Array.from(thread.samples.stack, (stack, sample) => {
        const frames = [];
        for (let row = stack ?? -1; row >= 0; row = stackTable.prefix[row]) {
          frames.push(frame(stackTable.frame[row]));
        }
        return { frames: frames.reverse(), time: thread.samples.time[sample] };
      });
      const tree = selectors.getCallTree(state);
      const total = tree.getRoots().reduce((sum, root) => sum + tree.getNodeData(root).total, 0);
      return { name: selectors.getFriendlyThreadName(state), tid: thread.tid, total, samples };
    };
    return { title: meta.product, interval: meta.interval, threads: threads.map(describe) };
  };
}

async function main([format, ...files]) {
  const read = { speedscope, gecko }[format]();
  const results = [];
  for (const file of files) results.push(await read(file));
  process.stdout.write(JSON.stringify(results), () => process.exit());
}

main(process.argv.slice(2));
