"use strict";
// Names come from users' files, so they reach the page only as text nodes.

const report = JSON.parse(document.getElementById("data").textContent);
const PAGE_SIZE = 200;
const MARGIN = 8;
const SMALLEST_SCALE = 0.72;
const CATEGORIES = ["error", "warning", "note", "action"];
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/gu;
const view = { category: null, matches: [], listed: 0, current: null };
const ruler = document.createElement("canvas").getContext("2d");
const byId = (id) => document.getElementById(id);

// Text

function printable(text) {
  const named = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
  return text.replace(UNPRINTABLE, (c) => named[c] ?? `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

function size(bytes) {
  const unit = Math.min(Math.floor(Math.log2(Math.abs(bytes) || 1) / 10), 4);
  return unit ? `${(bytes / 1024 ** unit).toFixed(1)} ${"KMGT"[unit - 1]}iB` : `${bytes} B`;
}

const signedSize = (bytes) => `${bytes < 0 ? "" : "+"}${size(bytes)}`;

/** As much of the end of the text as fits in a box: scoped names differ in their last parts. */
function fitted(text, font) {
  ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  const fits = (candidate) => ruler.measureText(candidate).width <= report.box.width - 12;
  const characters = [...printable(text)];
  if (fits(characters.join(""))) return text;
  const tail = characters.slice(-60);
  while (!fits(`…${tail.join("")}`)) tail.shift();
  return `…${tail.join("")}`;
}

// Elements

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter(Boolean).map((child) => (typeof child === "string" ? printable(child) : child)));
  return element;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const SVG_NAMESPACE = document.querySelector("svg").namespaceURI;
const svg = (tag, attributes, ...children) => filled(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);

// Summary

function figure(name, measure, format, remark) {
  const [was, is] = [measure(report.before), measure(report.after)];
  const values = [html("span", { class: "was" }, `${format(was)} → `), html("span", { class: is < was ? "better" : "" }, format(is))];
  return html("div", {}, html("dt", {}, name), html("dd", {}, ...values, html("small", {}, remark)));
}

function showSummary() {
  const findings = (totals) => Object.values(totals.findings).reduce((a, b) => a + b, 0);
  const left = Object.entries(report.after.findings).map(([severity, count]) => counted(count, severity));
  const actions = report.items.filter((item) => item.category === "action").length;
  const unsized = [report.before.unsized_copies, report.after.unsized_copies];
  const unknown = `${unsized.map(number).join(" → ")} copies of unknown size`;
  byId("policy").textContent = printable(`policy ${report.policy} · before → after optimize`);
  byId("summary").append(
    figure("Findings", findings, number, `${left.join(", ") || "none"} left`),
    figure("Copies", (totals) => totals.copies, number, `by ${counted(actions, "action")}`),
    figure("Bytes in copies", (totals) => totals.copy_bytes, size,
      signedSize(report.after.copy_bytes - report.before.copy_bytes) + (unsized.some(Boolean) ? `; ${unknown}` : "")),
    figure("Nodes", (totals) => totals.nodes, number, "with subgraphs"),
  );
  const notes = byId("notes");
  notes.hidden = !report.notes.length;
  notes.open = report.notes.length <= 2;
  notes.querySelector("summary").append(`${counted(report.notes.length, "note")} on this graph`);
  notes.querySelector("ul").append(...report.notes.flatMap((note) => note.split("\n")).map((line) => html("li", {}, line)));
}

// List

function heading(item, status) {
  return html("div", { class: "heading" },
    html("span", { class: `category ${item.category}` }, item.category),
    html("span", { class: "name" }, item.name),
    html("span", { class: item.status === "repaired" ? "status repaired" : "status" }, status));
}

const cost = (item) => (item.bytes === null ? "" : signedSize(item.bytes));

function row(item) {
  const status = item.category === "action" ? cost(item) : item.status;
  const attributes = { id: `row-${item.number}`, href: `#${item.number}`, "aria-current": item === view.current };
  return html("li", {}, html("a", attributes, heading(item, status), html("p", {}, item.message)));
}

function listMore() {
  byId("list").append(...view.matches.slice(view.listed, view.listed + PAGE_SIZE).map(row));
  view.listed += PAGE_SIZE;
  byId("more").hidden = view.listed >= view.matches.length;
  byId("more").textContent = `Show more (${number(view.matches.length - view.listed)} left)`;
}

function searchable(item) {
  const { name, message, explanation, status, nodes, framework_names } = item;
  const parts = [name, message, explanation, status, report.rules[item.rule].file, ...nodes, ...framework_names.flat(2)];
  return printable(parts.join(" ")).toLowerCase();
}

function filterButton(category, count) {
  const button = html("button", { id: `filter-${category ?? "all"}`, "aria-pressed": category === view.category },
    category ? counted(count, category) : `all ${number(count)}`);
  button.onclick = () => {
    view.category = category;
    search();
    byId(button.id).focus();
  };
  return button;
}

function search() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const found = report.items.filter((item) => words.every((word) => (item.text ??= searchable(item)).includes(word)));
  const among = (items, category) => items.filter((item) => item.category === category);
  const present = CATEGORIES.filter((category) => among(report.items, category).length);
  byId("filters").replaceChildren(
    filterButton(null, found.length),
    ...present.map((category) => filterButton(category, among(found, category).length)));
  view.matches = view.category ? among(found, view.category) : found;
  view.listed = 0;
  byId("list").replaceChildren();
  byId("no-match").hidden = view.matches.length > 0 || !report.items.length;
  listMore();
  if (view.current && view.matches.length && !view.matches.includes(view.current)) openItem(view.matches[0]);
}

// Drawings

function box([index, classes, hiddenSources, hiddenTargets], [x, y]) {
  const { width, height } = report.box;
  const node = report.nodes[index];
  const framework = node.framework_names.length ? `; in the framework: ${node.framework_names.join(", ")}` : "";
  const hidden = [hiddenSources && `+${number(hiddenSources)} in`, hiddenTargets && `+${number(hiddenTargets)} out`].filter(Boolean);
  const top = hidden.length ? -8 : -3;
  return svg("g", { class: `box ${classes}`, transform: `translate(${x} ${y})` },
    svg("title", {}, `${node.label} (${node.type})${framework}`),
    svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: 7 }),
    svg("text", { class: "label", y: top }, fitted(node.label, "600 12.5px")),
    svg("text", { class: "type", y: top + 14 }, fitted(node.type, "11px")),
    hidden.length && svg("text", { class: "hidden", y: top + 27 }, hidden.join(", ")));
}

function drawing({ layout, boxes, arrows }, side, caption) {
  const { width, height, centres, curves } = report.layouts[layout];
  const [outerWidth, outerHeight] = [width + MARGIN, height + 2 * MARGIN];
  const frame = { viewBox: `${-MARGIN / 2} ${-MARGIN} ${outerWidth} ${outerHeight}`, width: outerWidth, height: outerHeight };
  const arrow = (classes, [x, y, ...rest]) => svg("path", { class: `arrow ${classes}`, d: `M${x} ${y}C${rest.join(" ")}` });
  return html("figure", { class: side }, html("figcaption", {}, caption),
    svg("svg", { ...frame, role: "img", "aria-label": caption },
      ...arrows.map((classes, i) => arrow(classes, curves[i])),
      ...boxes.map((each, i) => box(each, centres[i]))));
}

/** Side by side, unless that would make the names too small to read. */
function drawings(item) {
  const [before, after] = item.drawings;
  const step = item.category === "action" ? item.status : "optimize";
  const widest = Math.max(...item.drawings.map((each) => report.layouts[each.layout].width));
  const room = byId("detail").clientWidth / 2 - 8 * MARGIN;
  return html("section", {},
    html("div", { class: widest * SMALLEST_SCALE > room ? "drawings wide" : "drawings" },
      drawing(before, "before", `Before ${step}`), drawing(after, "after", `After ${step}`)),
    byId("legend").content.cloneNode(true));
}

// Detail

function rule({ file, line, first_line, text }) {
  const lines = text.split("\n").map((each, i) =>
    html("span", { class: each.trim().startsWith("//") ? "comment" : "", "data-line": first_line + i }, each.replaceAll("\t", "    ")));
  return html("div", { class: "rule" }, html("p", { class: "place" }, `${file}:${line}`), html("pre", {}, ...lines));
}

function frameworkNames(pairs) {
  const entries = pairs.map(([node, names]) => html("li", {}, html("b", {}, node), ` is ${names.join(", ")}`));
  return html("ul", { class: "framework" }, ...entries);
}

/** A long closing remark in parentheses is set apart. */
function title(message) {
  const [, main, aside] = message.match(/^(.{20,}?) (\(.{30,}\))$/s) ?? [null, message, ""];
  return html("h2", {}, main, aside && html("span", { class: "aside" }, ` ${aside}`));
}

function openItem(item) {
  const section = (name, content) => html("section", {}, html("h3", {}, name), content);
  byId(`row-${view.current?.number}`)?.setAttribute("aria-current", false);
  byId(`row-${item.number}`)?.setAttribute("aria-current", true);
  view.current = item;
  byId("detail").replaceChildren(...[
    html("section", {}, heading(item, [item.status, cost(item)].filter(Boolean).join(" · ")), title(item.message)),
    item.explanation && section(item.category === "action" ? "Reason" : "Remedy", html("p", {}, item.explanation)),
    item.framework_names.length && section("In the framework", frameworkNames(item.framework_names)),
    item.drawings && drawings(item),
    section("Rule", rule(report.rules[item.rule])),
  ].filter(Boolean));
  byId("detail").scrollTop = 0;
}

// Moving about

function openLinked() {
  const item = report.items[Number(location.hash.slice(1)) - 1] ?? report.items[0];
  if (!item) return;
  while (view.listed <= view.matches.indexOf(item)) listMore();
  openItem(item);
  byId(`row-${item.number}`)?.scrollIntoView({ block: "nearest" });
}

function onKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    const item = view.matches[view.matches.indexOf(view.current) + step];
    if (item) {
      history.replaceState(null, "", `#${item.number}`);
      openLinked();
    }
  } else if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
}

report.items.forEach((item, i) => (item.number = i + 1));
byId("search").oninput = search;
byId("more").onclick = listMore;
byId("list").onclick = (event) => event.target.closest("a")?.hash === location.hash && openLinked();
addEventListener("hashchange", openLinked);
addEventListener("keydown", onKey);
showSummary();
search();
openLinked();
if (!report.items.length) byId("detail").append(html("p", { class: "empty" }, "No findings, and nothing to rewrite."));
