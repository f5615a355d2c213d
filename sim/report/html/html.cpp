#include "sim/report/html/html.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tilesim {
namespace {

constexpr std::string_view style = R"(
:root { color-scheme: light dark; --page: #f4f5f7; --panel: #fff; --ink: #1c2330; --soft: #5d6779; --rule: #e1e4ea }
@media (prefers-color-scheme: dark) {
  :root { --page: #14171c; --panel: #1e232b; --ink: #e6e9ef; --soft: #9aa4b5; --rule: #333b47 }
}
* { box-sizing: border-box }
body { max-width: 1200px; margin: auto; padding: 24px; background: var(--page); color: var(--ink);
       font: 14px/1.45 system-ui, "Liberation Sans", sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 24px }
h2 { margin: 0; font-size: 16px }
p { margin: 2px 0 12px; color: var(--soft) }
main, .cards { display: flex; flex-wrap: wrap; gap: 12px }
.cards, .wide { flex: 1 1 100% }
.narrow { flex: 1 1 440px }
section, .card { min-width: 0; padding: 14px 16px; border: 1px solid var(--rule); border-radius: 8px;
                 background: var(--panel) }
.card { flex: 1 1 180px; color: var(--soft) }
.card b { display: block; color: var(--ink); font-size: 20px; white-space: nowrap }
svg { display: block; width: 100%; font-size: 12px }
.narrow svg { max-width: 560px; margin: auto }
svg text { fill: var(--soft) }
.rule { stroke: var(--rule) }
.mark:hover { stroke: var(--ink); stroke-width: 1.5 }
.legend { display: flex; flex-wrap: wrap; gap: 2px 14px; margin-top: 6px; color: var(--soft) }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 5px; border-radius: 2px }
.many { display: grid; grid-template-columns: repeat(auto-fill, minmax(250px, 1fr)); gap: 10px 18px; font-size: 12px }
.many, .scroll { max-height: 560px; overflow: auto }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 4px 8px; border-bottom: 1px solid var(--rule); text-align: left; white-space: nowrap }
th { position: sticky; top: 0; background: var(--panel) }
th button { all: unset; cursor: pointer }
th button:focus-visible { outline: auto }
th[aria-sort=ascending]::after { content: " \2191" }
th[aria-sort=descending]::after { content: " \2193" }
.number, td[data-number] { text-align: right }
tbody tr:hover { background: var(--page) }
)";

// The script sorts the tables. Empty cells come last in both directions.
constexpr std::string_view script = R"(
for (const heading of document.querySelectorAll("th")) { heading.onclick = () => {
  const body = heading.closest("table").tBodies[0], sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const order = (a, b) => !a.textContent - !b.textContent || sign * (
    a.dataset.number && b.dataset.number ? a.dataset.number - b.dataset.number
                                         : a.textContent.localeCompare(b.textContent, "en", {numeric: true}));
  const rows = [...body.rows].sort((a, b) => order(a.cells[heading.cellIndex], b.cells[heading.cellIndex]));
  for (const row of rows) body.append(row);
};
}
)";

}  // namespace

std::string escaped(std::string_view text) {
  std::string markup;
  for (const char c : printable(text)) {
    const bool is_special = std::string_view("<>&\"'=").find(c) != std::string_view::npos;
    markup += is_special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return markup;
}

std::string cards(const std::vector<Card>& all) {
  std::string markup = "<div class=cards>\n";
  for (const Card& card : all) {
    markup += fmt::format("<div class=card>{}<b>{}</b>{}</div>\n", escaped(card.label), escaped(card.value),
                          escaped(card.note));
  }
  return markup + "</div>\n";
}

std::string panel(std::string_view title, std::string_view note, const std::string& markup, bool is_wide) {
  return fmt::format("<section class={}><h2>{}</h2><p>{}</p>\n{}</section>\n", is_wide ? "wide" : "narrow",
                     escaped(title), escaped(note), markup);
}

std::string warnings_panel(const Names& warnings) {
  std::string items;
  for (const std::string& warning : warnings) items += "<li>" + escaped(warning) + "</li>";
  return items.empty() ? "" : panel("Warnings", "", "<ul>" + items + "</ul>");
}

std::string sortable_table(const Names& headings, const std::vector<std::vector<TableCell>>& rows) {
  std::string markup = "<div class=scroll><table><thead><tr>";
  for (size_t column = 0; column < headings.size(); ++column) {
    const bool has_numbers = std::any_of(rows.begin(), rows.end(),
                                         [&](const auto& row) { return row[column].number.has_value(); });
    markup += fmt::format("<th{}><button>{}</button></th>", has_numbers ? " class=number" : "",
                          escaped(headings[column]));
  }
  markup += "</tr></thead><tbody>\n";
  for (const std::vector<TableCell>& row : rows) {
    markup += "<tr>";
    for (const TableCell& cell : row) {
      markup +=
          fmt::format("<td{}>{}</td>", cell.number ? fmt::format(" data-number=\"{}\"", *cell.number) : "",
                      escaped(cell.text));
    }
    markup += "</tr>\n";
  }
  return markup + "</tbody></table></div>\n";
}

std::string html_report(std::string_view title, std::string_view subtitle, const std::string& markup) {
  return fmt::format(R"(<!doctype html>
<html lang=en><head><meta charset=utf-8><meta name=viewport content="width=device-width">
<title>{0}</title><style>{1}</style></head>
<body><h1>{0}</h1><p>{2}. By tilesim {3}.</p>
<main>{4}</main><script>{5}</script></body></html>
)",
                     escaped(title), style, escaped(subtitle), TILESIM_VERSION, markup, script);
}

}  // namespace tilesim
