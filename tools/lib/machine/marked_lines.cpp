#include "tools/lib/machine/marked_lines.h"

#include "runtime/support/os/files.h"
#include "tools/lib/os/links_and_paths.h"

namespace clkiln {
namespace {

constexpr std::string_view first_mark = "# From here on, `clkiln enable` wrote";
constexpr std::string_view last_mark = "# Up to here, `clkiln disable` removes";
constexpr std::string_view made_line_end = ", after a new line end";
constexpr std::string_view made_file = ", in a new file";
/// Once for each level.
constexpr std::string_view made_folder = ", in a new folder";

struct MarkedText {
  std::string before;
  /// Empty if there are no lines of ours.
  std::string first_line;
  std::string after;
};

MarkedText marked_text(const std::string& text, const std::string& path) {
  const size_t start = text.find(first_mark);
  if (start == std::string::npos) return {text};
  const size_t last = text.find(last_mark, start);
  if (last == std::string::npos)
    fail("{}: the last line that clkiln wrote there is gone; remove the others by hand", path);
  const size_t end = std::min(text.find('\n', last), text.size() - 1) + 1;
  return {text.substr(0, start), text.substr(start, text.find('\n', start) - start), text.substr(end)};
}

std::string first_line_for(const std::string& path, const std::string& text) {
  std::string line(first_mark);
  if (!text.empty() && !text.ends_with('\n')) line += made_line_end;
  if (!exists(path)) line += made_file;
  for (size_t level = missing_folders_of(path); level > 0; --level) line += made_folder;
  return line + ".";
}

size_t made_folders_in(const std::string& line) {
  size_t count = 0;
  for (size_t at = line.find(made_folder); at != std::string::npos; at = line.find(made_folder, at + 1)) ++count;
  return count;
}

}  // namespace

FileText with_marked_lines(const std::string& path, const std::string& lines) {
  const std::string text = read_file_if_present(path).value_or("");
  MarkedText parts = marked_text(text, path);
  if (parts.first_line.empty()) parts.first_line = first_line_for(path, text);
  if (!parts.before.empty() && !parts.before.ends_with('\n')) parts.before += '\n';
  return {path, fmt::format("{}{}\n{}{} it.\n{}", parts.before, parts.first_line, lines, last_mark, parts.after)};
}

std::optional<UnmarkedFile> without_marked_lines(const std::string& path) {
  if (!is_regular_file(path)) return std::nullopt;
  MarkedText parts = marked_text(read_file(path), path);
  const std::string& notes = parts.first_line;
  if (notes.empty()) return std::nullopt;
  if (contains(notes, made_line_end) && parts.after.empty() && parts.before.ends_with('\n')) parts.before.pop_back();
  const std::string rest = parts.before + parts.after;
  // We make no links, so one means that its owner has adopted the file.
  const bool is_left_over = rest.empty() && contains(notes, made_file) && !is_symbolic_link(path);
  return UnmarkedFile{{path, rest}, is_left_over, made_folders_in(notes)};
}

}  // namespace clkiln
