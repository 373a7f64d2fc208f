// All that the page shows is in its address, as in `#12?q=conv&show=action&sort=saving&group=scope`.

const CHOICES = ["q", "show", "sort", "group", "tensor"];

/** `place` is an item's number or the name of a view, and empty for the first thing to see. */
const state = {};

function readAddress() {
  const [, place, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const choices = new URLSearchParams(query);
  Object.assign(state, { place }, Object.fromEntries(CHOICES.map((name) => [name, choices.get(name) ?? ""])));
}

function address(changes) {
  const next = { ...state, ...changes };
  const query = new URLSearchParams(CHOICES.filter((name) => next[name]).map((name) => [name, next[name]])).toString();
  return `#${next.place}${query && "?"}${query}`;
}

/** With `quietly`, as for each letter of a search, Back does not return to the state before. */
function go(changes, quietly = false) {
  const same = address(changes) === address({});
  Object.assign(state, changes);
  render();
  history[quietly || same ? "replaceState" : "pushState"](null, "", address({}));
}

/** A click that asks for a new tab is left to the browser. Unless it `data-stays`, the focus goes where it leads. */
function link(changes, attributes, ...children) {
  function onclick(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
    if (!("data-stays" in attributes) && (narrow.matches || !event.currentTarget.isConnected)) enterDetail();
  }
  return html("a", { ...attributes, href: address(changes), onclick }, children);
}

function enterDetail() {
  byId("detail").focus({ preventScroll: true });
  byId("detail").scrollIntoView({ block: "start" });
}
