#include "runtime/cache/store/kept_headers.h"

#include <algorithm>
#include <map>

#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"

namespace clkiln {

void keep_headers(const CacheFolder& cache, const Recipe& recipe) {
  for (const FoundHeader& header : recipe.files) {
    if (header.is_installed() || !is_key(header.digest())) continue;
    const std::string path = cache.path(Part::headers, header.digest());
    if (touch(path)) continue;  // its time is that of its last use
    if (header.text) cache.write(Part::headers, header.digest(), seal(KeptHeader{*header.text}));
  }
}

std::optional<std::string> kept_text(const CacheFolder& cache, const Recipe& recipe, const FoundHeader& header) {
  if (header.text) return *header.text;
  if (!is_key(header.digest())) return std::nullopt;
  if (auto kept = read_record<KeptHeader>(cache.path(Part::headers, header.digest()))) return std::move(kept->text);
  auto text = read_file_if_present(path_from(recipe.folder, header.path));
  return text && digest(*text) == header.digest() ? text : std::nullopt;
}

std::string place_in_copy(const std::string& root, const std::string& folder, const std::string& path) {
  return root + normal_path(path_from(path_from("/", before_nul(folder)), before_nul(path)));
}

void restore_headers(const CacheFolder& cache, const Recipe& recipe, const std::string& root) {
  const auto copy_of = [&](const std::string& path) { return place_in_copy(root, recipe.folder, path); };
  make_folders(copy_of("."));
  for (const Option& option : parse_options(recipe.options)) {
    if (option.flag == "-I") make_folders(copy_of(unquoted(option.value)));
  }
  // By content and first place, so that what was one file is one file again.
  std::map<std::string, std::string> written;
  for (const FoundHeader& header : recipe.files) {
    if (header.is_installed()) continue;
    const std::string path = copy_of(header.path);
    const auto [first, is_new] =
        written.try_emplace(header.content + (header.content == header.digest() ? header.place : ""), path);
    make_folders(folder_of(path));
    if (exists(path) || (!is_new && add_hard_link(first->second, path))) continue;
    const std::optional<std::string> text = kept_text(cache, recipe, header);
    if (!text) fail("header {} has changed, and was not kept", header.path);
    replace_file(path, *text);
  }
}

RestoredHeaders::RestoredHeaders(const CacheFolder& cache, const Recipe& recipe) : original_(recipe) {
  restore_headers(cache, recipe, tree_.path());
}

Recipe RestoredHeaders::recipe(bool relative) const {
  Recipe moved = original_;
  moved.folder = place_in_copy(tree_.path(), original_.folder, ".");
  size_t at = 0;
  for (const Option& option : parse_options(original_.options)) {
    const std::string path = option.flag == "-s" ? option.value : option.folder();
    if (path.empty()) continue;
    // The options keep their spacing, which can count in the key.
    at = moved.options.find(path, moved.options.find(option.flag, at) + option.flag.size());
    if (at == std::string::npos) break;
    const bool absolute = unquoted(path).starts_with('/');
    const std::string start = absolute ? tree_.path() : relative ? "" : moved.folder;
    moved.options.insert(at + (path.starts_with('"') ? 1 : 0), start);
    at += start.size() + path.size();
  }
  // A header that has gone from the working folder is then found all the same.
  const auto has_gone = [](const FoundHeader& header) {
    return header.place.starts_with("./") && !exists(header.path);
  };
  if (!relative && std::ranges::any_of(original_.files, has_gone))
    moved.options = joined_options(moved.options, "-I " + moved.folder);
  return moved;
}

}  // namespace clkiln
