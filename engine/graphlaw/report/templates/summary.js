// The figures at the top of the page, and the notes.

const SEVERITIES = ["error", "warning", "note"];

const bySeverity = ({ findings }) =>
  SEVERITIES.filter((each) => findings[each]).map((each) => counted(findings[each], each)).join(", ");

/** `tone` colours the last value. */
function figure(name, measure, format, remark, tone = "") {
  const values = [report.before, report.after].filter((totals) => totals && measure(totals) !== null).map((totals) => format(measure(totals)));
  const last = values.pop();
  return html("div", {}, html("dt", {}, name), html("dd", {},
    values.map((was) => html("span", { class: "was" }, `${was} → `)), html("span", { class: tone }, last), html("small", {}, remark)));
}

function findingsFigure() {
  const count = (totals) => sum(Object.values(totals.findings));
  const left = report.after ?? report.before;
  const tone = left.findings.error ? "bad" : count(left) < count(report.before) ? "good" : "";
  const found = report.coverage.caveat ? `none found, but ${report.coverage.caveat}` : "none found";
  const nothing = !report.checks.length ? "no checks ran" : count(report.before) ? "none left" : found;
  const remark = count(left) ? `${bySeverity(left)}${report.after ? " left" : "; not rewritten"}` : nothing;
  return figure("Findings", count, number, remark, tone);
}

function peakFigure() {
  const { arena_bytes, unsized } = report;
  const estimate = unsized ? `at least: ${counted(unsized, "size is", "sizes are")} unknown` : "estimated, in file order";
  return figure("Peak memory", (totals) => totals.peak_bytes, size, arena_bytes === null ? estimate : `arena ${size(arena_bytes)}`);
}

function showSummary() {
  const { before, after, items, notes } = report;
  const unsized = Math.max(before.unsized_copies, after?.unsized_copies ?? 0);
  const change = after && after.copy_bytes !== before.copy_bytes && signedSize(after.copy_bytes - before.copy_bytes);
  const bytes = [change, unsized && `${counted(unsized, "copy", "copies")} of unknown size`];
  const copied = (totals) => (totals.copy_bytes || !totals.unsized_copies ? size(totals.copy_bytes) : "unknown");
  replace(byId("policy"), `policy ${report.policy} · ${after ? "before → after optimize" : "a pass refused the graph"}`);
  replace(byId("summary"),
    findingsFigure(),
    figure("Copies", (totals) => totals.copies, number, after && `by ${counted(items.filter(isAction).length, "action")}`),
    figure("Bytes copied", (totals) => totals, copied, bytes.filter(Boolean).join(", ")),
    before.peak_bytes && peakFigure(),
    figure("Nodes", (totals) => totals.nodes, number, "with subgraphs"));
  byId("notes").hidden = !notes.length;
  byId("notes").open = notes.length <= 2 && !narrow.matches;
  replace(byId("notes"),
    html("summary", {}, `${counted(notes.length, "note")} on this graph`),
    html("ul", {}, notes.flatMap((note) => note.split("\n")).map((line) => html("li", {}, line))));
}
