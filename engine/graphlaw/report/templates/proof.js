// Why an item holds: its rule, and the proof that `graphlaw why` gives.

const OMISSIONS = { repeated: "see above", depth: "ask graphlaw why for more" };
let proofs;

function rule({ file, line, first_line, text }) {
  const lines = text.split("\n").map((each, i) =>
    html("span", { class: each.trim().startsWith("//") ? "comment" : "", "data-line": first_line + i }, each.replaceAll("\t", "    ")));
  return html("div", { class: "rule" }, html("p", { class: "place" }, `${file}:${line}`), html("pre", {}, lines));
}

/** A step that is the only one behind its parent starts unfolded. */
function step([text, note, source, ruleText, omitted, children], _, siblings) {
  const line = [
    html("code", {}, breakable(text)),
    [note, source, OMISSIONS[omitted]].filter(Boolean).map((remark) => [" ", html("small", {}, remark)]),
  ];
  if (!children.length) return html("li", { class: "leaf" }, line);
  return html("li", {}, html("details", siblings.length === 1 ? { open: "" } : {},
    html("summary", {}, line), ruleText && html("p", { class: "by" }, ruleText), html("ul", {}, children.map(step))));
}

/** The conditions of the item's rule, each of which unfolds. */
function proof(item) {
  const steps = html("ul", { class: "proof" });
  function unfold(event) {
    const open = event.target.textContent === "Unfold all";
    for (const each of steps.querySelectorAll("details")) each.open = open;
    replace(event.target, open ? "Fold all" : "Unfold all");
  }
  (proofs ??= unpacked(report.proofs)).then((all) => replace(steps, all[item.number - 1].at(-1).map(step)));
  return html("div", { class: "because" },
    html("p", { class: "place" }, "holds because", html("button", { onclick: unfold }, "Unfold all")), steps);
}
