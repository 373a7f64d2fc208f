// Brings the page in line with its state, and starts it.

const VIEWS = new Map([
  ["memory", { title: "Memory", build: memoryView }],
  ["checks", { title: "What was checked", build: checksView }],
]);

/** What is on the page now. A view may set `update`, to follow the state without being built again. */
const shown = { choices: null, matches: [], place: null, item: "", update: null };

const isPlain = (event) => !(event.ctrlKey || event.metaKey || event.altKey);

function renderList() {
  const choices = address({ place: "", tensor: "" });
  if (choices !== shown.choices) Object.assign(shown, { choices, matches: showList() });
}

/** Changes what is listed. If that leaves the open item out, the first that is listed takes its place. */
function choose(changes, quietly = false) {
  const before = { ...state };
  Object.assign(state, changes);
  renderList();
  const stays = !shown.matches.length || shown.matches.some((item) => String(item.number) === state.place);
  Object.assign(state, before);
  go({ ...changes, place: stays ? before.place : "" }, quietly);
}

function renderTabs() {
  const tab = (place, title, isCurrent) => link({ place, tensor: "" }, { "aria-current": isCurrent ? "page" : false }, title);
  replace(byId("tabs"),
    report.items.length && tab(shown.item, "Findings and actions", !VIEWS.has(state.place)),
    [...VIEWS].map(([place, { title }]) => tab(place, title, place === state.place)));
}

function render() {
  renderList();
  state.place ||= String((shown.matches[0] ?? report.items[0])?.number ?? "checks");
  const view = VIEWS.get(state.place);
  const item = /^\d+$/.test(state.place) && report.items[state.place - 1];
  byId("items").hidden = Boolean(view) || !report.items.length;
  if (item) shown.item = state.place;
  renderTabs();
  if (!view) markRow(item);
  if (state.place === shown.place) return shown.update?.();
  Object.assign(shown, { place: state.place, update: null });
  replace(byId("detail"), view ? view.build() : item ? itemView(item) : missingView());
  byId("detail").scrollTop = 0;
  centreDrawings();
}

function followAddress() {
  readAddress();
  const isChosen = Boolean(state.place);
  render();
  if (isChosen && narrow.matches) byId("detail").scrollIntoView({ block: "start" });
}

function onKey(event) {
  if (!isPlain(event) || event.defaultPrevented || byId("items").hidden) return;
  if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  } else if (event.key === "Escape" && byId("detail").contains(event.target)) {
    tabStop()?.focus();
  } else if (event.target === document.body && !narrow.matches) {
    moveInList(event);
  }
}

report.items.forEach((item, i) => (item.number = i + 1));
history.scrollRestoration = "manual";
addEventListener("popstate", followAddress);
addEventListener("keydown", onKey);
narrow.onchange = centreDrawings;
showSummary();
setUpList();
followAddress();
