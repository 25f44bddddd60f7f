#include "tools/lib/replay/tree/finding_parts.h"

#include <algorithm>

#include "runtime/model/c_text.h"
#include "runtime/model/intermediate.h"
#include "runtime/support/hash.h"
#include "tools/lib/os/links_and_paths.h"
#include "tools/lib/replay/tuned_macros.h"

namespace clkiln {
namespace {

constexpr uint64_t largest_file = 4 << 20;
/// A file with less code could be found anywhere.
constexpr size_t least_code = 8;
constexpr const char* any_include = "#include*";

size_t end_of_literal(std::string_view text, size_t start) {
  size_t at = start + 1;
  while (at < text.size() && text[at] != text[start] && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return at + 1;
}

/// Comments become spaces, and all else keeps its place.
std::string with_blank_comments(std::string text) {
  for (size_t at = 0; (at = text.find_first_of("/\"'", at)) != npos;) {
    const bool is_block = text.compare(at, 2, "/*") == 0;
    if (!is_block && text.compare(at, 2, "//") != 0) {
      at = text[at] == '/' ? at + 1 : end_of_literal(text, at);
      continue;
    }
    const size_t close = text.find(is_block ? "*/" : "\n", at + 2);
    const size_t end = close == npos ? text.size() : close + (is_block ? 2 : 0);
    for (; at < end; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
  }
  return text;
}

/// A backslash counts as layout, since it may join lines.
bool is_layout(char c) { return is_blank(c) || is_line_end(c) || c == '\\'; }

std::string without_layout(std::string text) {
  std::erase_if(text, is_layout);
  return text;
}

/// Calls `visit` with the place and the length of each line of `text`, and with its code.
template <typename Visit>
void for_each_line(const std::string& text, const Visit& visit) {
  const std::string code = with_blank_comments(text);
  for (size_t start = 0, end = 0; start < code.size(); start = end + 1) {
    end = std::min(code.find('\n', start), code.size());
    visit(start, end - start, without_layout(code.substr(start, end - start)));
  }
}

/// Whether one file can end and another start between these two places of the code.
bool is_seam(std::string_view blanked, size_t last, size_t next) {
  return contains(";}", blanked.substr(last, 1)) || contains(blanked.substr(last, next - last), "\n");
}

}  // namespace

std::string read_text(const std::string& path) {
  const std::string text = replace_all(read_file(path), "\r\n", "\n");
  if (is_utf16(text)) fail("{}: it is UTF-16; save it as UTF-8", path);
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

std::string without_lines(const std::string& text, const Strings& left_out) {
  std::string kept = text;
  const std::string blanked = with_blank_comments(text);
  for_each_line(text, [&](size_t start, size_t length, const std::string& code) {
    if (std::ranges::none_of(left_out, [&](const std::string& pattern) { return matches(pattern, code); })) return;
    for (size_t at = start; at < start + length; ++at) kept[at] = blanked[at] == ' ' ? kept[at] : ' ';
  });
  return kept;
}

Strings names_included_by(const std::string& text) {
  Strings included;
  for_each_line(text, [&](size_t start, size_t length, const std::string& code) {
    const Strings pieces = split(std::string_view(text).substr(start, length), "\"<>");
    if (matches(any_include, code) && pieces.size() > 1) included.push_back(pieces[1]);
  });
  return included;
}

/// Its ends are places in the code without layout.
struct SourceTree::Match {
  const TreeFile* file = nullptr;
  size_t start = 0;
  size_t end = 0;
  Strings left_out;
};

SourceTree::SourceTree(const std::string& folder) : folder_(real_path(absolute_path(folder))) {
  if (!status_of(folder_).value_or(FileStatus()).is_folder) fail("--source-tree {}: it is no folder", folder);
}

std::vector<SourceTree::Run> SourceTree::runs_of(const std::string& text) {
  std::vector<Run> runs;
  for_each_line(text, [&](size_t /*start*/, size_t /*length*/, const std::string& code) {
    if (code.empty()) return;
    // The last two wrap a file that C++ includes as a string.
    if (matches_any({any_include, "#pragmaonce", "R\"*(", ")\"", ")*\"", ")*\";", ")*\","}, code))
      runs.push_back({code, code});
    else if (runs.empty() || !runs.back().line.empty())
      runs.push_back({code});
    else
      runs.back().code += code;
  });
  return runs;
}

void SourceTree::read_folder(const std::string& inner) {
  for (const std::string& name : list_folder(path_from(folder_, inner))) {
    const std::string path = path_from(folder_, inner + name);
    const std::optional<FileStatus> status = status_of(path);
    if (!status || name.starts_with('.') || name.ends_with('~') || is_symbolic_link(path)) continue;
    if (status->is_folder && !exists(path_from(path, launch_file))) read_folder(inner + name + "/");
    const File file = status->is_regular && status->size <= largest_file ? File::open(path) : File();
    if (!file || contains(file.read_at(0, 1024), {"\0", 1})) continue;
    const std::string text = read_text(path);
    files_.push_back({inner + name, digest(text), status->modified_at, runs_of(text)});
  }
}

void SourceTree::read() {
  read_folder("");
  std::ranges::stable_sort(files_, {},
                           [](const TreeFile& file) { return std::pair(file.modified_at, file.name.size()); });
}

std::optional<SourceTree::Match> SourceTree::match_at(const std::string& code, size_t start, const TreeFile& file) {
  Match match{&file, start, start};
  for (const Run& run : file.runs) {
    if (code.compare(match.end, run.code.size(), run.code) == 0)
      match.end += run.code.size();
    else if (!run.line.empty())
      match.left_out.push_back(run.line);
    else
      return std::nullopt;
  }
  return match;
}

std::vector<SourceTree::Match> SourceTree::matches_in(const std::string& code) const {
  std::vector<Match> found;
  for (const TreeFile& file : files_) {
    // The text may start with any line up to the first that cannot be left out.
    for (const Run& first : file.runs) {
      for (size_t at = find_in(code, first.code); at != npos; at = find_in(code, first.code, at + 1)) {
        const std::optional<Match> match = match_at(code, at, file);
        if (match && match->end - at >= least_code) found.push_back(*match);
      }
      if (first.line.empty()) break;
    }
  }
  std::ranges::stable_sort(found, std::greater(), [](const Match& match) { return match.end - match.start; });
  return found;
}

std::vector<TreePart> SourceTree::parts_of(const std::string& text, Strings& remarks) const {
  const std::string blanked = with_blank_comments(text);
  const std::string code = without_layout(blanked);
  std::vector<size_t> places;
  for (size_t at = 0; at < blanked.size(); ++at) {
    if (!is_layout(blanked[at])) places.push_back(at);
  }
  const auto is_edge = [&](size_t at) {
    return at == 0 || at == code.size() || is_seam(blanked, places[at - 1], places[at]);
  };
  std::map<size_t, Match> chosen;
  bool drops_includes = false;
  for (const Match& match : matches_in(code)) {
    if (!is_edge(match.start) || !is_edge(match.end)) continue;
    const auto next = chosen.lower_bound(match.end);
    const Match* before = next == chosen.begin() ? nullptr : &std::prev(next)->second;
    if (before != nullptr && before->start == match.start && before->end == match.end && before->file != match.file)
      remarks.push_back(fmt::format("{} and {} have the same code, and captures follow the first", before->file->name,
                                    match.file->name));
    if (before != nullptr && before->end > match.start) continue;
    chosen.emplace(match.start, match);
    if (contains(join(match.left_out, ""), "#include")) drops_includes = !contains(code, "#include");
  }
  std::vector<TreePart> parts;
  for (const auto& [start, match] : chosen) {
    TreePart& part = parts.emplace_back(TreePart{match.file->name, match.file->digest, places[start],
                                                 places[match.end - 1] + 1 - places[start], match.left_out});
    if (!drops_includes) continue;
    std::erase_if(part.left_out, [](const std::string& line) { return matches(any_include, line); });
    part.left_out.emplace_back(any_include);
  }
  return parts;
}

Strings SourceTree::find_parts_of(Capture& capture) const {
  Strings remarks;
  bool has_kernel = false;
  for (const std::string& name : capture.program_files()) {
    const std::string path = capture.path_of(name);
    if (is_spirv(read_file(path)) || name.ends_with(".keep")) continue;
    const std::string text = read_text(path);
    // A header's copy has the header's whole path.
    const size_t copies = name.find("files/");
    const std::string original = copies == npos ? "" : real_path(name.substr(copies + std::strlen("files")));
    const bool is_in_tree = original.starts_with(folder_ + "/") && is_regular_file(original);
    const std::vector<TreePart> parts =
        is_in_tree ? std::vector{TreePart{way_between(folder_, original), digest(text), 0, text.size()}}
                   : parts_of(text, remarks);
    for (const TreePart& part : parts) has_kernel |= names(text.substr(part.offset, part.size), capture.kernel);
    if (!parts.empty()) capture.texts_from_tree.push_back({name, text.size(), parts});
  }
  if (!has_kernel)
    remarks.push_back(fmt::format("no file under {} is found to hold the kernel {}, so its own edits may go unseen",
                                  folder_, capture.kernel));
  return remarks;
}

}  // namespace clkiln
