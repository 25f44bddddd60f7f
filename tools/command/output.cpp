#include "tools/command/output.h"

#include <fmt/chrono.h>

#include "runtime/support/os/files.h"
#include "runtime/support/os/streams.h"
#include "tools/lib/os/terminal.h"

namespace clkiln {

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
