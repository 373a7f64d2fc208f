// The list of items: searched, filtered, sorted, and grouped by name scope.

const PAGE_SIZE = 200;
const isAction = (item) => item.category === "action";
const isOpen = (item) => !isAction(item) && item.status !== "repaired";
const cost = (item) => (item.lacks_size ? "size unknown" : item.bytes === null ? "" : signedSize(item.bytes));

const FILTERS = new Map([
  ["", { holds: () => true, label: (count) => `all ${number(count)}` }],
  ["unrepaired", { holds: isOpen, label: (count) => `${number(count)} not repaired` }],
  ...[...SEVERITIES, "action"].map((name) =>
    [name, { holds: (item) => item.category === name, label: (count) => counted(count, name) }]),
]);
const SORTS = new Map([["saving", (item) => item.bytes ?? 0], ["cost", (item) => -item.bytes]]);

/** For each list element, what it shows: items, and groups of them. */
const listed = new WeakMap();

// Choosing

function searchable(item) {
  const nodes = item.drawings.flatMap((each) => each.boxes).map(([node]) => report.nodes[node]);
  const frames = item.drawings.flatMap((each) => each.frames).map((frame) => report.frames[frame]);
  const parts = [
    item.name, item.message, item.aside, item.explanation, item.status, report.rules[item.rule].file, item.nodes,
    item.framework_names, nodes.map((node) => [node.label, node.type, node.framework_names]),
    frames.map((frame) => [frame.name, frame.owner]),
  ];
  return printable(parts.flat(Infinity).join(" ")).toLowerCase();
}

/** Builds the list for the state's choices, and returns the items in it. */
function showList() {
  const words = state.q.toLowerCase().split(/\s+/).filter(Boolean);
  const found = report.items.filter((item) => words.every((word) => (item.text ??= searchable(item)).includes(word)));
  const matches = found.filter((FILTERS.get(state.show) ?? FILTERS.get("")).holds);
  const key = SORTS.get(state.sort);
  if (key) matches.sort((a, b) => key(a) - key(b));
  for (const button of byId("filters").children) {
    const { holds, label } = FILTERS.get(button.value);
    replace(button, label(found.filter(holds).length));
    button.ariaPressed = button.value === state.show;
  }
  if (byId("search").value !== state.q) byId("search").value = state.q;
  byId("sort").value = key ? state.sort : "";
  byId("group").checked = Boolean(state.group);
  byId("no-match").hidden = matches.length > 0;
  fillList(byId("list"), state.group ? grouped(matches, 0) : matches);
  return matches;
}

const scopesOf = (item) => (item.scopes ??= (item.nodes[0] ?? "").split(/(?<=\/|::)/).slice(0, -1));

/** A group for each scope at that depth that has several items. Scopes that all of its items share are one. */
function grouped(items, depth) {
  const entries = [...Map.groupBy(items, (item) => scopesOf(item)[depth] ?? item).values()].map((members) => {
    if (members.length === 1) return members[0];
    const scopes = scopesOf(members[0]);
    let end = depth + 1;
    while (end < scopes.length && members.every((item) => scopesOf(item)[end] === scopes[end])) end++;
    return { scope: scopes.slice(depth, end).join(""), members, depth: end, bytes: sum(members.map((item) => item.bytes)) };
  });
  const key = SORTS.get(state.sort);
  return key ? entries.sort((a, b) => key(a) - key(b)) : entries;
}

// Rows

function heading(item, status) {
  const tone = isOpen(item) ? `open ${item.category}` : isAction(item) ? "" : "repaired";
  return html("div", { class: "heading" },
    html("span", { class: `category ${item.category}` }, item.category),
    html("span", { class: "name" }, item.name),
    html("span", { class: `status ${tone}` }, status));
}

function itemRow(item) {
  const attributes = { id: `row-${item.number}`, class: "row", tabindex: -1 };
  return link({ place: String(item.number) }, attributes,
    heading(item, isAction(item) ? cost(item) : item.status), html("p", {}, breakable(item.message)));
}

function groupRow(group) {
  const open = group.members.filter(isOpen).length;
  const unsized = group.members.filter((item) => item.lacks_size).length;
  const totals = [
    counted(group.members.length, "item"), group.bytes && signedSize(group.bytes), unsized && `${number(unsized)} of unknown size`,
  ].filter(Boolean);
  return html("details", { ontoggle: (event) => fillGroup(event.target, group) },
    html("summary", { class: "row", tabindex: -1 },
      html("b", {}, breakable(group.scope)),
      html("small", {}, totals.join(" · "), open && html("span", { class: "status open error" }, `${number(open)} not repaired`))),
    html("ol", {}));
}

function fillGroup(details, group) {
  if (!listed.has(details.lastChild)) fillList(details.lastChild, grouped(group.members, group.depth));
}

function fillList(list, entries) {
  listed.set(list, entries);
  list.replaceChildren();
  listMore(list);
}

/** Adds a page of rows, and returns the first. */
function listMore(list) {
  list.querySelector(":scope > .more")?.remove();
  const [entries, start] = [listed.get(list), list.children.length];
  const left = entries.length - start - PAGE_SIZE;
  const more = html("button", { class: "row", tabindex: -1, onclick: () => listMore(list).focus() }, `Show more (${number(left)} left)`);
  list.append(...content([
    entries.slice(start, start + PAGE_SIZE).map((each) => html("li", {}, each.members ? groupRow(each) : itemRow(each))),
    left > 0 && html("li", { class: "more" }, more),
  ]));
  return list.children[start]?.querySelector(".row");
}

/** Pages on and opens groups until the item has a row, if the list has it at all. */
function revealed(list, item) {
  const place = listed.get(list).findIndex((each) => each === item || each.members?.includes(item));
  if (place < 0) return null;
  while (!list.children[place]?.matches(":not(.more)")) listMore(list);
  const [entry, element] = [listed.get(list)[place], list.children[place].firstChild];
  if (entry === item) return element;
  element.open = true;
  fillGroup(element, entry);
  return revealed(element.lastChild, item);
}

/** If the focus is in the list, it follows. */
function markRow(item) {
  byId("list").querySelector("[aria-current]")?.removeAttribute("aria-current");
  const row = revealed(byId("list"), item);
  setTabStop(row ?? visibleRows()[0]);
  if (!row) return;
  row.ariaCurrent = true;
  if (byId("list").contains(document.activeElement)) row.focus({ preventScroll: true });
  const [inner, outer] = [row, byId("list")].map((each) => each.getBoundingClientRect());
  byId("list").scrollTop += Math.min(inner.top - outer.top, 0) || Math.max(inner.bottom - outer.bottom, 0);
}

// Keys. One row is a tab stop, so the next Tab leads to the detail.

const visibleRows = () => [...byId("list").querySelectorAll(".row")].filter((row) => row.checkVisibility());
const tabStop = () => byId("list").querySelector('[tabindex="0"]');

function setTabStop(row) {
  tabStop()?.setAttribute("tabindex", -1);
  row?.setAttribute("tabindex", 0);
}

function moveInList(event) {
  const rows = visibleRows();
  const at = rows.indexOf(tabStop());
  const place = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: rows.length - 1 }[event.key];
  if (place === undefined) return;
  event.preventDefault();
  const row = rows[place]?.matches("button") ? listMore(rows[place].closest("ol")) : rows[place];
  (row ?? tabStop())?.focus();
  if (row?.id) go({ place: row.id.replace("row-", "") }, event.repeat);
}

function setUpList() {
  const offered = [...FILTERS].filter(([, { holds }]) => report.items.some(holds));
  replace(byId("filters"), offered.map(([show]) =>
    html("button", { id: `filter-${show || "all"}`, value: show, onclick: () => choose({ show }) })));
  byId("search").oninput = (event) => choose({ q: event.target.value }, true);
  byId("sort").onchange = (event) => choose({ sort: event.target.value, place: "" });
  byId("group").onchange = (event) => choose({ group: event.target.checked ? "scope" : "" });
  byId("list").addEventListener("focusin", (event) => event.target.matches(".row") && setTabStop(event.target));
  byId("list").onkeydown = (event) => {
    if (isPlain(event)) moveInList(event);
  };
  byId("search").onkeydown = (event) => {
    if (event.isComposing) return;
    if (event.key.startsWith("Arrow")) moveInList(event);
    if (event.key === "Enter") {
      event.preventDefault();
      tabStop()?.focus();
    }
  };
}
