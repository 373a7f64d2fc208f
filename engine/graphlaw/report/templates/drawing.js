// An item's drawings. Python has laid them out.

const MARGIN = 8;
const SMALLEST_SCALE = 0.92;

/** Lines of text, each with its class, from that top. */
const textLines = (lines, x, top) =>
  lines.map(([line, name], i) => svg("text", { class: name, x, y: top + (i + 0.76) * report.line_height }, line));

const classed = (lines, name) => lines.map((line) => [line, name]);

function box([index, classes, hidden], [x, y, width, height]) {
  const node = report.nodes[index];
  const framework = node.framework_names.length ? `; in the framework: ${node.framework_names.join(", ")}` : "";
  const lines = [...classed(node.lines[0], "label"), ...classed(node.lines[1], "type"), ...classed(hidden ? [hidden] : [], "hidden")];
  return svg("g", { class: `box ${classes}` },
    svg("title", {}, `${node.label} (${node.type})${framework}`),
    svg("rect", { x, y, width, height, rx: 7 }),
    textLines(lines, x + width / 2, y + (height - lines.length * report.line_height) / 2));
}

const frameBorder = ([x, y, width, height]) => svg("rect", { class: "frame", x, y, width, height, rx: 10 });

function frameCaption(index, [x, y]) {
  const [name, owner] = report.frames[index].lines;
  return svg("g", { class: "caption" }, textLines([...classed(name, "subgraph"), ...classed(owner, "owner")], x + 10, y + 5));
}

const arrow = (classes, [x, y, ...rest]) => svg("path", { class: `arrow ${classes}`, d: `M${x} ${y}C${rest.join(" ")}` });

/** It shrinks a little to fit. Beyond that it takes a line of its own, and then scrolls. */
function drawing({ layout, boxes, arrows, frames }, side, caption) {
  const places = report.layouts[layout];
  const [width, height] = [places.width + MARGIN, places.height + 2 * MARGIN];
  const least = Math.ceil(width * SMALLEST_SCALE);
  const viewBox = `${-MARGIN / 2} ${-MARGIN} ${width} ${height}`;
  return html("figure", { class: `card ${side}`, style: `--least: ${least}px` },
    html("figcaption", {}, caption),
    html("div", { class: "canvas" }, svg("svg", { viewBox, width, height, role: "group", "aria-label": caption },
      places.frames.map(frameBorder),
      arrows.map((classes, i) => arrow(classes, places.curves[i])),
      frames.map((each, i) => frameCaption(each, places.frames[i])),
      boxes.map((each, i) => box(each, places.boxes[i])))));
}

/** Explains the marks that the drawings have. */
function legend(figures) {
  const list = byId("legend").content.firstElementChild.cloneNode(true);
  for (const entry of [...list.children]) if (!figures.querySelector(entry.dataset.for)) entry.remove();
  return list;
}

function drawings(item) {
  const [before, after] = item.drawings;
  const step = isAction(item) ? item.status : "optimize";
  const same = JSON.stringify(before) === JSON.stringify(after);
  const figures = html("div", { class: "drawings" }, after && !same
    ? [drawing(before, "before", `Before ${step}`), drawing(after, "after", `After ${step}`)]
    : drawing(before, "before", after ? `Before and after ${step}` : "The graph"));
  return html("section", {}, figures, legend(figures));
}

/** A drawing that scrolls starts at the node that the item is about. */
function centreDrawings() {
  for (const canvas of byId("detail").querySelectorAll(".canvas")) {
    const [inner, outer] = [canvas.querySelector(".focus") ?? canvas, canvas].map((each) => each.getBoundingClientRect());
    canvas.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
  }
}
