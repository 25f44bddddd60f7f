#include "tools/lib/scheduling/recipe_change.h"

#include <algorithm>

namespace clkiln {
namespace {

Strings whole_options(const std::string& text) {
  Strings words;
  for (const Option& option : parse_options(text)) words.push_back(option.text);
  return words;
}

/// Where `text` has `option` as a whole.
size_t find_option(const std::string& text, const std::string& option) {
  size_t at = 0;
  for (const std::string& word : whole_options(text)) {
    at = text.find(word, at);
    if (word == option || at == std::string::npos) return at;
    at += word.size();
  }
  return std::string::npos;
}

}  // namespace

RecipeChange::RecipeChange(const Recipe& before, const Recipe& after)
    : options_before_(before.options),
      options_after_(after.options),
      folder_before_(before.folder),
      folder_after_(after.folder) {
  const Strings old_words = whole_options(before.options);
  const Strings new_words = whole_options(after.options);
  // Options seldom repeat, so each old one that comes again is taken for a common point.
  Edit edit;
  auto next = new_words.begin();
  const auto close_edit = [&](Strings::const_iterator end) {
    edit.added.assign(next, end);
    size_ += edit.removed.size() + edit.added.size();
    if (!edit.removed.empty() || !edit.added.empty()) edits_.push_back(edit);
  };
  for (const std::string& word : old_words) {
    const auto same = std::find(next, new_words.end(), word);
    if (same == new_words.end()) {
      edit.removed.push_back(word);
      continue;
    }
    close_edit(same);
    next = same + 1;
    edit = {.anchor = word};
  }
  edit.at_end = true;
  close_edit(new_words.end());

  const Strings old_folders = include_folders(before.options);
  const Strings new_folders = include_folders(after.options);
  for (size_t i = 0; i < old_folders.size() && old_folders.size() == new_folders.size(); ++i)
    note_moved_folder(unquoted(old_folders[i]), unquoted(new_folders[i]));
  note_moved_folder(before.folder, after.folder);
}

/// Of /old/app/kernels and /new/app/kernels, it is /old that has moved.
void RecipeChange::note_moved_folder(const std::string& from, const std::string& to) {
  const auto [old_end, new_end] = std::mismatch(from.rbegin(), from.rend(), to.rbegin(), to.rend());
  const size_t common = from.size() - std::min(from.find('/', from.rend() - old_end), from.size());
  std::pair move{from.substr(0, from.size() - common), to.substr(0, to.size() - common)};
  if (move.first.size() > 1 && move.first.starts_with('/') && std::ranges::count(moves_, move) == 0)
    moves_.push_back(std::move(move));
}

std::string RecipeChange::moved(std::string text) const {
  for (const auto& [from, to] : moves_) {
    for (const std::string& folder : include_folders(text)) {
      const std::string path = unquoted(folder);
      if (path == from || path.starts_with(from + "/")) text = replace_all(text, path, to + path.substr(from.size()));
    }
  }
  return text;
}

/// The spaces stay as they are, since they can count in the key.
std::string RecipeChange::options_for(const std::string& options) const {
  if (options == options_before_) return options_after_;
  std::string text = moved(options);
  for (const Edit& edit : edits_) {
    const bool pairwise = edit.removed.size() == edit.added.size();
    for (size_t i = 0; i < edit.removed.size(); ++i) {
      const size_t at = find_option(text, edit.removed[i]);
      const std::string added = pairwise ? edit.added[i] : i == 0 ? join(edit.added, " ") : "";
      const size_t space = added.empty() && at > 0 ? 1 : 0;
      if (at != std::string::npos) text.replace(at - space, edit.removed[i].size() + (added.empty() ? 1 : 0), added);
    }
    if (!edit.removed.empty()) continue;
    const std::string added = join(edit.added, " ");
    const size_t at = edit.at_end ? std::string::npos : find_option(text, edit.anchor);
    if (edit.at_end)
      text = joined_options(text, added);
    else if (edit.anchor.empty())
      text = joined_options(added, text);
    else if (at != std::string::npos)
      text.insert(at + edit.anchor.size(), " " + added);
  }
  return text;
}

Recipe RecipeChange::applied_to(Recipe recipe) const {
  // What is added to the options of a compile is seldom added to those of a link.
  if (recipe.step != Step::link) recipe.options = options_for(recipe.options);
  if (recipe.folder == folder_before_) recipe.folder = folder_after_;
  for (Recipe& input : recipe.inputs) input = applied_to(std::move(input));
  return recipe;
}

}  // namespace clkiln
