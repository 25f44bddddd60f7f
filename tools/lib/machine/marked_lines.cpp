#include "tools/lib/machine/marked_lines.h"

#include "runtime/support/os/files.h"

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
  for (std::string folder = folder_of(path); !exists(folder); folder = folder_of(folder)) line += made_folder;
  return line + ".";
}

/// A link stays a link, and the file keeps its rights.
void rewrite_file(const std::string& path, const std::string& text) {
  const std::optional<FileStatus> status = status_of(path);
  if (status && !may_write(path)) fail_errno(path);
  make_folders(folder_of(path));
  replace_file(real_path(path), text);
  if (status) set_rights(real_path(path), status->rights & 07777);
}

}  // namespace

bool put_marked_lines(const std::string& path, const std::string& lines) {
  const std::string text = read_file_if_present(path).value_or("");
  MarkedText parts = marked_text(text, path);
  if (parts.first_line.empty()) parts.first_line = first_line_for(path, text);
  if (!parts.before.empty() && !parts.before.ends_with('\n')) parts.before += '\n';
  const std::string wanted =
      fmt::format("{}{}\n{}{} it.\n{}", parts.before, parts.first_line, lines, last_mark, parts.after);
  if (wanted != text) rewrite_file(path, wanted);
  return wanted != text;
}

bool remove_marked_lines(const std::string& path) {
  MarkedText parts = marked_text(read_file_if_present(path).value_or(""), path);
  const std::string& notes = parts.first_line;
  if (notes.empty()) return false;
  if (contains(notes, made_line_end) && parts.after.empty() && parts.before.ends_with('\n')) parts.before.pop_back();
  const std::string rest = parts.before + parts.after;
  if (!rest.empty() || !contains(notes, made_file)) {
    rewrite_file(path, rest);
    return true;
  }
  if (!remove_file(path)) fail_errno(path);
  std::string folder = path;
  for (size_t at = notes.find(made_folder); at != std::string::npos; at = notes.find(made_folder, at + 1)) {
    folder = folder_of(folder);
    remove_empty_folder(folder);
  }
  return true;
}

}  // namespace clkiln
