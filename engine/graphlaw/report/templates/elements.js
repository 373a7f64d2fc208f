"use strict";
// Text and elements. Names come from users' files, so they reach the page only as text nodes.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const narrow = matchMedia("(max-width: 800px)");
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/gu;
const SVG_NAMESPACE = document.querySelector("svg").namespaceURI;

function printable(text) {
  const named = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
  return text.replace(UNPRINTABLE, (c) => named[c] ?? `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const number = (count) => count.toLocaleString("en");
const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;

function size(bytes) {
  const unit = Math.min(Math.floor(Math.log2(Math.max(Math.abs(bytes), 1)) / 10), 4);
  return unit ? `${(bytes / 1024 ** unit).toFixed(1)} ${"KMGT"[unit - 1]}iB` : `${Math.round(bytes)} B`;
}

const signedSize = (bytes) => `${bytes < 0 ? "" : "+"}${size(bytes)}`;

/** Children may be nested in arrays. Those that are falsy are left out. */
const content = (children) =>
  children.flat(Infinity).filter(Boolean).map((child) => (typeof child === "string" ? printable(child) : child));

/** An attribute that is a function is a handler, such as `onclick`. */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else element.setAttribute(name, value);
  }
  for (const child of content(children)) element.append(child);
  return element;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => filled(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);
const replace = (element, ...children) => element.replaceChildren(...content(children));
const section = (name, ...children) => html("section", {}, html("h3", {}, name), children);

/** Text that can wrap after the slashes of a scoped name. */
const breakable = (text) => text.split(/(?<=\/)/).map((part, i) => [i > 0 && html("wbr", {}), part]);

/** Text with `code` in backticks, as doc comments have it. */
const prose = (text) => text.split("`").map((part, i) => (i % 2 ? html("code", {}, part) : part));

/** `columns` maps each heading to the class of its cells. */
function table(columns, rows) {
  const classes = Object.values(columns);
  const line = (tag, cells) => html("tr", {}, cells.map((cell, i) => html(tag, { class: classes[i] }, cell)));
  return html("div", { class: "card table" },
    html("table", {}, html("thead", {}, line("th", Object.keys(columns))), html("tbody", {}, rows.map((row) => line("td", row)))));
}

/** What page.py packed. */
function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
