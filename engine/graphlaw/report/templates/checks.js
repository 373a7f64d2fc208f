// What was checked, and which passes ran.

function verdict() {
  const { checks, items, before } = report;
  const scope = `${counted(checks.length, "check")} on ${counted(before.nodes, "node")}`;
  if (!checks.length) return ["bad", `Nothing was checked: the policy ${report.policy} has no checks`];
  if (bySeverity(before)) return ["", `${bySeverity(before)} from ${scope}`];
  return ["", `No findings from ${scope}${items.length ? "" : ", and nothing to rewrite"}`];
}

function checksView() {
  const [tone, headline] = verdict();
  const found = ({ name, findings }) =>
    (findings ? link({ place: "", q: name, show: "" }, {}, counted(findings, "finding")) : "none");
  const did = ({ name, outcome, actions }) =>
    (actions ? link({ place: "", q: `${name}.`, show: "action" }, {}, counted(actions, "action"))
      : outcome === "ran" && report.after ? "ran, with nothing to do" : outcome);
  const checks = report.checks.toSorted((a, b) => b.findings - a.findings);
  return [
    html("h2", { class: tone }, headline),
    section("Passes", report.passes.length
      ? table({ Pass: "name", Outcome: "short", Does: "" }, report.passes.map((each) => [each.name, did(each), prose(each.doc)]))
      : html("p", {}, "The policy has no passes.")),
    checks.length && section("Checks",
      table({ Check: "name", Found: "short", "Looks for": "" }, checks.map((each) => [each.name, found(each), prose(each.doc)]))),
  ];
}
