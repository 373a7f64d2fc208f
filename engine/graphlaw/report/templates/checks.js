// What was checked, and which passes ran.

function verdict() {
  const { checks, items, before, coverage } = report;
  const scope = `${counted(checks.length, "check")} on ${counted(coverage.analysed_nodes, "node")}`;
  if (!checks.length) return ["bad", `Nothing was checked: the policy ${report.policy} has no checks`];
  if (bySeverity(before)) return ["", `${bySeverity(before)} from ${scope}`];
  if (coverage.caveat) return ["doubtful", `No findings from ${scope}, but ${coverage.caveat}`];
  return ["", `No findings from ${scope}${items.length ? "" : ", and nothing to rewrite"}`];
}

function coverageList() {
  const { file_nodes, analysed_nodes, steps, writers, may_write, left_out } = report.coverage;
  const entry = (name, ...lines) => [html("dt", {}, name), html("dd", {}, lines.flat().map((line) => html("p", {}, line)))];
  const unsure = Object.entries(may_write).map(([type, count]) => `${number(count)} ${type}`);
  const reasons = Object.entries(left_out).map(([reason, count]) => `${counted(count, "node")}: ${reason}`);
  return html("dl", { class: "card coverage" },
    entry("Analysed", `${number(analysed_nodes)} of the file's ${counted(file_nodes, "node")}`),
    steps.length && entry("Steps", steps.join(", ")),
    entry("Known writers", counted(writers, "node")),
    unsure.length && entry("May write", `${unsure.join(", ")}. The rules cannot tell whether these write an input.`),
    reasons.length && entry("Left out", reasons));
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
    section("Coverage", coverageList()),
    section("Passes", report.passes.length
      ? table({ Pass: "name", Outcome: "short", Does: "prose" }, report.passes.map((each) => [each.name, did(each), prose(each.doc)]))
      : html("p", {}, "The policy has no passes.")),
    checks.length && section("Checks",
      table({ Check: "name", Found: "short", "Looks for": "prose" }, checks.map((each) => [each.name, found(each), prose(each.doc)]))),
  ];
}
