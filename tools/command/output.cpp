#include "tools/command/output.h"

#include <fmt/chrono.h>

#include <algorithm>
#include "runtime/support/os/files.h"
#include "runtime/support/os/streams.h"
#include "tools/lib/os/terminal.h"

namespace clkiln {
namespace {

/// The place of the space at which the first line ends, or the end of `text`.
size_t end_of_line(std::string_view text, size_t width) {
  if (text.size() <= width) return text.size();
  if (const size_t clause = text.rfind("; ", width - 1); clause != std::string_view::npos) return clause + 1;
  size_t end = text.size();
  bool is_quoted = false;
  for (size_t at = text.find_first_not_of(' '); at < text.size() && (at <= width || end == text.size()); ++at) {
    if (text[at] == '`') is_quoted = !is_quoted;
    if (text[at] == ' ' && !is_quoted) end = at;
  }
  return end;
}

}  // namespace

std::string table_text(const std::vector<Strings>& rows, std::string_view indent) {
  std::string text;
  std::vector<size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], printable(row[i]).size());
  }
  for (const Strings& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      line += cell + std::string(widths[i] - cell.size() + 2, ' ');
    }
    line.resize(line.find_last_not_of(' ') + 1);
    text += fmt::format("{}{}\n", indent, line);
  }
  return text;
}

void print_table(const std::vector<Strings>& rows, std::string_view indent) {
  std::fputs(table_text(rows, indent).c_str(), stdout);
}

std::string wrapped(std::string_view text, size_t width, std::string_view indent) {
  constexpr size_t narrowest = 20;
  width = std::max(width, indent.size() + narrowest);
  size_t end = end_of_line(text, width);
  std::string lines = fmt::format("{}\n", text.substr(0, end));
  while (end + 1 < text.size()) {
    text.remove_prefix(end + 1);
    end = end_of_line(text, width - indent.size());
    lines += fmt::format("{}{}\n", indent, text.substr(0, end));
  }
  return lines;
}

std::string table_within(size_t width, std::vector<Strings> rows) {
  std::string whole = table_text(rows);
  const auto fits = [&](const std::string& line) { return line.size() <= width; };
  if (std::ranges::all_of(split(whole, "\n"), fits)) return whole;
  Strings last_cells;
  for (Strings& row : rows) {
    last_cells.push_back(printable(row.back()));
    row.pop_back();
  }
  constexpr std::string_view indent = "    ";
  const Strings starts = split(table_text(rows), "\n");
  std::string text;
  for (size_t i = 0; i < starts.size(); ++i) {
    text += wrapped(starts[i], width, indent);
    if (!last_cells[i].empty()) text += wrapped(std::string(indent) + last_cells[i], width, indent);
  }
  return text;
}

std::string counted(int64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

std::string readable_date(Time time) {
  const time_t seconds = std::chrono::system_clock::to_time_t(time);
  tm local{};
  localtime_r(&seconds, &local);
  return fmt::format("{:%F %T}", local);
}

void write_output(const std::string& path, std::string_view bytes) {
  const auto status = status_of(path);
  if (!status || status->is_regular) return replace_file(real_path(path), bytes);
  write_to_stream(path, bytes);
}

std::string as_html(std::string_view text) {
  return replace_all(replace_all(replace_all(printable(text), "&", "&amp;"), "<", "&lt;"), "\"", "&quot;");
}

}  // namespace clkiln
