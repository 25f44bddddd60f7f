#include "runtime/support/written_paths.h"

#include <cctype>

#include "runtime/support/os/files.h"
#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

/// For NAME or NAME:-DEFAULT.
std::string value_for_path(const std::string& reference);

/// The place of the brace that closes the one at `start`.
size_t closing_brace(const std::string& text, size_t start) {
  int depth = 0;
  for (size_t at = start; at < text.size(); ++at) {
    depth += static_cast<int>(text[at] == '{') - static_cast<int>(text[at] == '}');
    if (depth == 0) return at;
  }
  fail("a ${{ is not closed");
}

/// Expands what a shell would: a leading `~/`, $NAME, ${NAME} and ${NAME:-DEFAULT}. `$$` is one `$`.
std::string expanded(const std::string& written) {
  const std::string text = written.starts_with("~/") ? "${HOME}" + written.substr(1) : written;
  const auto is_in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::string path;
  for (size_t at = 0; at < text.size();) {
    const char next = text[at + 1];
    if (text[at] == '$' && next == '{') {
      const size_t end = closing_brace(text, at + 1);
      path += value_for_path(text.substr(at + 2, end - at - 2));
      at = end + 1;
    } else if (text[at] == '$' && is_in_name(next)) {
      size_t end = at + 1;
      while (is_in_name(text[end])) ++end;
      path += value_for_path(text.substr(at + 1, end - at - 1));
      at = end;
    } else {
      path += text[at];
      at += text[at] == '$' && next == '$' ? 2 : 1;
    }
  }
  return path;
}

std::string value_for_path(const std::string& reference) {
  const size_t mark = reference.find(":-");
  const std::string name = reference.substr(0, mark);
  if (mark != std::string::npos) return variable(name).empty() ? expanded(reference.substr(mark + 2)) : variable(name);
  std::string value = name == "XDG_CACHE_HOME" ? xdg_folder(name, ".cache") : variable(name);
  if (value.empty()) fail("{} is not set", name);
  return value;
}

}  // namespace

std::string xdg_folder(const std::string& name, std::string_view under_home) {
  if (std::string folder = variable(name); folder.starts_with('/')) return folder;
  const std::string home = variable("HOME");
  return home.starts_with('/') ? fmt::format("{}/{}", home, under_home) : "";
}

std::string parse_path(const std::string& text) {
  std::string path = expanded(text);
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path.empty() ? path : absolute_path(path);  // the application may change its working folder later
}

}  // namespace clkiln
