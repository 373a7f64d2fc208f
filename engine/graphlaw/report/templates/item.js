// The detail of a finding or an action.

const MAX_LINKS = 12;

/** Links that drop the search and the filter, which may hide their targets. */
function itemLinks(items) {
  const entry = (item) => html("li", {},
    link({ place: String(item.number), q: "", show: "" }, {}, breakable(item.message.trim())),
    isAction(item) && html("small", {}, ` ${[item.status, cost(item)].filter(Boolean).join(" · ")}`));
  const more = items.length > MAX_LINKS && html("li", {}, `and ${number(items.length - MAX_LINKS)} more`);
  return html("ul", { class: "plain" }, items.slice(0, MAX_LINKS).map(entry), more);
}

function frameworkNames(pairs) {
  return html("ul", { class: "plain framework" },
    pairs.map(([node, names]) => html("li", {}, html("b", {}, node), ` is ${names.join(", ")}`)));
}

function itemView(item) {
  const repairs = item.repairs.map((place) => report.items[place]);
  const repaired = report.items.filter((each) => each.repairs.includes(item.number - 1));
  const back = () => (tabStop() ?? byId("search")).focus();
  return [
    html("section", {},
      html("button", { class: "back", onclick: back }, "↑ List"),
      heading(item, [item.status, cost(item)].filter(Boolean).join(" · ")),
      html("h2", {}, breakable(item.message)),
      item.aside && html("p", { class: "aside" }, breakable(item.aside.slice(1, -1)))),
    html("div", { class: "columns" },
      item.explanation && section(isAction(item) ? "Reason" : "Remedy", html("p", {}, breakable(item.explanation))),
      repairs.length && section("Repaired by", itemLinks(repairs)),
      repaired.length && section("Repairs", itemLinks(repaired)),
      item.tensors.length && section("On the memory map", html("ul", { class: "plain" }, item.tensors.map(tensorName).map((tensor) =>
        html("li", {}, link({ place: "memory", tensor }, {}, breakable(tensor))))))),
    item.drawings.length && drawings(item),
    item.framework_names.length && section("In the framework", frameworkNames(item.framework_names)),
    section("Rule and proof", html("div", { class: "card" }, rule(report.rules[item.rule]), item.proof && proof(item))),
  ];
}

function missingView() {
  return html("p", { class: "empty" },
    `There is no item ${state.place}: this report has ${counted(report.items.length, "item")}. `,
    link({ place: "" }, {}, "Go to the start"));
}
