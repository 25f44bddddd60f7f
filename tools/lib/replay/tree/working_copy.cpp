#include "tools/lib/replay/tree/working_copy.h"

#include <algorithm>

#include "runtime/cache/store/kept_headers.h"
#include "runtime/support/hash.h"
#include "tools/lib/offline/log_positions.h"
#include "tools/lib/replay/tree/finding_parts.h"
#include "tools/lib/replay/variant.h"

namespace clkiln {
namespace {

void write_below(const std::string& folder, const std::string& name, std::string_view text) {
  const std::string path = Capture{folder}.path_of(name);
  make_folders(folder_of(path));
  replace_file(path, text);
  if (name.starts_with("added/")) make_folders(path_from(folder, folder_of_added_headers));
}

}  // namespace

WorkingCopy::WorkingCopy(const Capture& capture, const std::string& tree)
    : capture_(capture),
      tree_(real_path(tree.empty() ? path_from(capture.folder, capture.tree) : absolute_path(tree))) {
  if (capture.tree.empty()) fail("{} was captured without --source-tree", capture.folder);
  for (const TreeText& record : capture.texts_from_tree) {
    const std::string path = capture.path_of(record.name);
    const std::string captured = read_text(path);
    if (captured.size() != record.size) fail("{} is no longer as it was captured", path);
    add_text(record, captured);
  }
  if (is_changed_) add_headers();
}

std::string WorkingCopy::current_text_of(const TreePart& part) {
  const std::string path = path_from(tree_, part.file);
  if (!is_regular_file(path)) fail("{} is no longer in the source tree {}", part.file, tree_);
  const std::string whole = read_text(path);
  digests_[part.file] = clkiln::digest(whole);
  if (digests_[part.file] != part.digest) is_changed_ = true;
  std::string text = without_lines(whole, part.left_out);
  for (const std::string& name : names_included_by(text)) includes_.emplace_back(part.file, name);
  return text;
}

void WorkingCopy::add_text(const TreeText& record, const std::string& captured) {
  Text text{{record.name}};
  size_t end = 0;
  const auto add_captured = [&](size_t up_to) {
    const std::string between = captured.substr(end, up_to - end);
    const auto line = 1 + std::count(captured.data(), captured.data() + end, '\n');
    text.plain += between;
    text.with_file_names += fmt::format("#line {} {}\n{}\n", line, c_quoted(capture_.path_of(record.name)), between);
  };
  for (TreePart part : record.parts) {
    add_captured(part.offset);
    end = part.offset + part.size;
    const std::string current = current_text_of(part) + "\n\n";  // its last line may end in a backslash
    part.digest = digests_.at(part.file);
    part.offset = text.plain.size();
    part.size = current.size();
    text.record.parts.push_back(part);
    text.plain += current;
    text.with_file_names += with_lines_of_file(current, path_from(tree_, part.file));
  }
  add_captured(captured.size());
  text.record.size = text.plain.size();
  if (contains(text.plain, "__LINE__")) text.with_file_names = text.plain;
  texts_.push_back(std::move(text));
}

void WorkingCopy::add_headers() {
  Strings folders{"."};
  for (const auto& [file, its_digest] : digests_) folders.push_back(folder_of("./" + file));
  while (!includes_.empty()) {
    const auto [includer, name] = includes_.back();
    includes_.pop_back();
    folders.push_back(folder_of("./" + includer));
    const auto file_in = [&, &name = name](const std::string& folder) { return normal_path(path_from(folder, name)); };
    const auto has_it = [&](const std::string& folder) { return is_regular_file(path_from(tree_, file_in(folder))); };
    const auto nearest = std::find_if(folders.rbegin(), folders.rend(), has_it);
    if (nearest == folders.rend()) continue;
    const std::string file = file_in(*nearest);
    if (digests_.contains(file) || matches_any({"/*", "../*"}, file)) continue;
    add_text({place_in_copy("", folder_of_added_headers, name).substr(1), 0, {{file}}}, "");
  }
}

std::string WorkingCopy::digest() const {
  std::string all;
  for (const auto& [file, its_digest] : digests_) all += file + its_digest;
  return clkiln::digest(all);
}

std::string WorkingCopy::write_for_building() {
  std::string folder = real_path(folder_.emplace().path());
  for (const std::string& name : capture_.program_files()) write_below(folder, name, read_file(capture_.path_of(name)));
  for (const Text& text : texts_) write_below(folder, text.record.name, text.with_file_names);
  return folder;
}

void WorkingCopy::write_into(Capture& next) const {
  next.texts_from_tree.clear();
  for (const Text& text : texts_) {
    write_below(next.folder, text.record.name, text.plain);
    next.texts_from_tree.push_back(text.record);
  }
}

}  // namespace clkiln
