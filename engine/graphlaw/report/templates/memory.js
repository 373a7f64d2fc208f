// Where the memory goes: the figures, the map, and tables whose tensors can be shown on it.

const MAX_ROWS = 10;
const ARENA_USES = {
  live: "alive at the peak",
  shared: "idle then, and reused by several tensors",
  unshared: "idle then, and kept for one tensor",
  unused: "used by no tensor",
};
let memoryMap;

const tensorName = ({ node, index, kind }) => `${node}:${kind === "workspace" ? "workspace " : ""}${index}`;

function withTensors(map) {
  const tensors = map.tensors.map(([node, index, kind, bytes, born, dies, last_node, address], i) =>
    ({ node, index, kind, bytes, born, dies, last_node, address, overlaps: i < map.overlapping }));
  return { ...map, tensors, byName: new Map(tensors.map((each) => [tensorName(each), each])) };
}

/** A link, if the tensor is on the map. */
function tensorLink(map, tensor) {
  const name = tensorName(tensor);
  return map.byName.has(name) ? link({ tensor: name }, { "data-stays": "" }, breakable(name)) : name;
}

function tensorTable(map, tensors, count = tensors.length) {
  const row = (each) => [tensorLink(map, each), size(each.bytes), each.kind, `${number(each.born)}–${number(each.dies)}`];
  return [
    table({ Tensor: "", Size: "amount", Kind: "short", Alive: "amount" }, tensors.slice(0, MAX_ROWS).map(row)),
    count > MAX_ROWS && html("small", {}, `and ${number(count - MAX_ROWS)} more`),
  ];
}

function describeTensor(map, tensor) {
  const { kind, bytes, born, dies, last_node, address, overlaps } = tensor;
  const place = map.arena_bytes === null ? "" : ` at offset ${number(address)}`;
  return [
    html("b", {}, tensorName(tensor)),
    ` ${kind}, ${size(bytes)}${place}, alive ${number(born)}–${number(dies)}, until ${last_node}`,
    overlaps && html("b", { class: "bad" }, "; overlaps another tensor"),
  ];
}

function describeSignal([by, [sender, , from], [receiver, , to]]) {
  return [html("b", {}, by), ` from ${sender} on stream ${from} to ${receiver} on stream ${to}`];
}

function mapLegend(map) {
  const entry = (mark, text) => html("li", {}, html("i", { class: mark }), text);
  return html("ul", { class: "legend" },
    KINDS.filter((kind) => map.tensors.some((each) => each.kind === kind)).map((kind) => entry(kind, kind)),
    map.overlapping && entry("overlap", "overlap"),
    entry("curve", "live bytes"),
    [...new Set(map.signals.map(([by]) => by))].map((by) => entry(by, `${by}, with a dot where it arrives`)),
    html("li", {}, "drag to move, Ctrl and wheel to zoom"));
}

/** Its `update` follows the tensor in the address. */
function mapSection(map) {
  const canvas = html("canvas", { tabindex: 0, role: "img", "aria-label": "Memory map. Arrows move it; + and - zoom." });
  const [readout, range, found] = [html("p", { class: "readout", role: "status" }), html("small", { class: "range" }), html("div", {})];
  const plot = new MemoryPlot(canvas, map);

  function moved() {
    plot.paint();
    const [first, last] = [Math.floor(plot.start), Math.ceil(plot.start + plot.duration) - 1];
    replace(range, `times ${number(first)}–${number(last)} · ${counted(plot.visible.length, "tensor")} in view`);
  }

  function tell(tensor, signal) {
    replace(readout, signal ? describeSignal(signal) : tensor ? describeTensor(map, tensor) : "Point at a tensor, or choose one.");
  }

  function pick(x, y) {
    plot.chosen = plot.tensorAt(x, y);
    go({ tensor: plot.chosen ? tensorName(plot.chosen) : "" });
    tell(plot.chosen, plot.signalAt(x, y));
  }

  function search(event) {
    const text = event.target.value.trim().toLowerCase();
    const matches = map.tensors.filter((each) => tensorName(each).toLowerCase().includes(text));
    plot.matches = text ? new Set(matches) : null;
    replace(found, text && (matches.length ? tensorTable(map, matches) : html("p", {}, "No tensor matches.")));
    moved();
  }

  function update() {
    const tensor = map.byName.get(state.tensor);
    if (tensor && tensor !== plot.chosen) {
      plot.reveal(tensor);
      canvas.scrollIntoView({ block: "center" });
    }
    plot.chosen = tensor;
    tell(tensor);
    moved();
  }

  const buttons = control(plot, { moved, pick, point: (x, y) => tell(plot.tensorAt(x, y) ?? plot.chosen, plot.signalAt(x, y)) });
  const finder = html("input", { type: "search", placeholder: "Find a tensor", "aria-label": "Find a tensor", oninput: search });
  canvas.style.setProperty("--lanes", `${plot.lanesHeight}px`);
  new ResizeObserver(() => canvas.isConnected && moved()).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").onchange = moved;
  const card = html("div", { class: "card map" }, html("div", { class: "tools" }, finder, buttons, range), canvas, readout);
  return { element: html("section", {}, card, mapLegend(map), found), update };
}

function memoryIntroduction(map) {
  const peak = `peak of ${map.unsized ? "at least " : ""}${size(map.peak_bytes)} at ${map.peak_node}`;
  const remarks = [
    "Time counts the nodes, as if they ran one at a time in the file's order. Variables and weights are not in the peak.",
    map.arena_bytes === null && "The graph has no static memory plan, so the addresses are only an illustration.",
    map.steps.length && (map.steps.length > 1 ? `${counted(map.steps.length, "step")} are taken as one.` : `The step is ${map.steps[0]}.`),
    map.unsized && `Left out: ${counted(map.unsized, "tensor")} of unknown size.`,
    map.omitted && `Not drawn: the smallest ${counted(map.omitted, "tensor")}.`,
    map.omitted_signals && `Not drawn: the last ${counted(map.omitted_signals, "event")}.`,
  ];
  return html("section", {},
    html("h2", {}, map.arena_bytes === null ? `An estimated ${peak}` : `An arena of ${size(map.arena_bytes)}, for a ${peak}`),
    html("p", { class: "aside" }, remarks.filter(Boolean).join(" ")));
}

function memoryTables(map) {
  const amounts = (heading, pairs) => table({ [heading]: "", Size: "amount" }, pairs.map(([name, bytes]) => [name, size(bytes)]));
  const idle = ({ bytes, use, tensor }) => [[use === "unused" ? "a hole above " : "kept for ", tensorLink(map, tensor)], size(bytes)];
  const uses = Object.entries(map.arena_by_use).map(([use, bytes]) => [ARENA_USES[use], bytes]);
  return html("div", { class: "tables" },
    map.overlapping && section("Overlapping", tensorTable(map, map.tensors.slice(0, map.overlapping))),
    uses.length && section("The arena at the peak", amounts("Part", uses)),
    map.idle.length && section("Largest ranges that are never reused", table({ Range: "", Size: "amount" }, map.idle.map(idle))),
    section("Alive at the peak", tensorTable(map, map.live, map.live_count)),
    section("Largest", tensorTable(map, map.largest)),
    section("Longest-lived", tensorTable(map, map.longest_lived)),
    section("All tensors, by kind", amounts("Kind", Object.entries(map.bytes_by_kind))));
}

function memoryView() {
  if (!report.memory) return html("p", { class: "empty" }, "There is no memory map: no tensor of the step has a known size.");
  const view = html("div", { class: "memory" });
  (memoryMap ??= unpacked(report.memory).then(withTensors)).then((map) => {
    if (!view.isConnected) return;
    const { element, update } = mapSection(map);
    replace(view, memoryIntroduction(map), element, memoryTables(map));
    (shown.update = update)();
  });
  return view;
}
