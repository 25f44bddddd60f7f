#include "runtime/cache/store/kept_headers.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"

namespace clkiln {

void keep_headers(const CacheFolder& cache, const Recipe& recipe) {
  for (const FoundHeader& header : recipe.files) {
    if (header.is_installed() || !is_key(header.digest())) continue;
    const std::string path = cache.path(Part::headers, header.digest());
    if (utimensat(AT_FDCWD, path.c_str(), nullptr, 0) == 0) continue;  // its time is that of its last use
    auto text = read_file_if_present(std::filesystem::path(recipe.folder) / header.path);
    if (text && digest(*text) == header.digest())
      cache.write(Part::headers, header.digest(), seal(KeptHeader{std::move(*text)}));
  }
}

RestoredHeaders::RestoredHeaders(const CacheFolder& cache, const Recipe& recipe) : original_(recipe) {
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
    if (exists(path) || (!is_new && link(first->second.c_str(), path.c_str()) == 0)) continue;
    const auto kept =
        is_key(header.digest()) ? read_record<KeptHeader>(cache.path(Part::headers, header.digest())) : std::nullopt;
    if (!kept) fail("header {} has changed, and was not kept", header.path);
    replace_file(path, kept->text);
  }
}

std::string RestoredHeaders::copy_of(const std::string& path) const {
  return tree_.path() + (std::filesystem::path("/") / original_.folder / path).lexically_normal().string();
}

Recipe RestoredHeaders::recipe(bool relative) const {
  Recipe moved = original_;
  moved.folder = copy_of(".");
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
  return moved;
}

}  // namespace clkiln
