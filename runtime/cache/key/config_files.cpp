#include "runtime/cache/key/config_files.h"

#include <algorithm>

#include "runtime/cache/key/bypass.h"
#include "runtime/model/c_text.h"
#include "runtime/model/options.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/files.h"

namespace clkiln {
namespace {

/// ROCm's own files have these. They are for programs that run on the host.
constexpr Names host_options = {"-Wl,*",      "-frtlib-add-rpath", "--rocm-path=*", "--enable-new-dtags",
                                "-fuse-ld=*", "-rtlib=*",          "-unwindlib=*"};
constexpr int deepest_nesting = 16;

std::optional<std::string> add_file(ConfigFiles& files, const std::string& path, size_t place) {
  files.looked_at.push_back(path);
  std::optional<std::string> content = read_file_if_present(path);
  if (content) files.hashes.emplace_back(name_of(path), digest(fmt::format("{} {}", place, *content)));
  return content;
}

/// Clang joins continued lines, skips those that start with #, and takes `@NAME` for the options of another file.
void add_option_file(ConfigFiles& files, const std::string& path, size_t place, int depth) {
  std::optional<std::string> content = add_file(files, path, place);
  if (!content) return;
  if (depth > deepest_nesting) throw Bypass(fmt::format("{} is pulled in by too many files", path));
  if (is_utf16(*content)) throw Bypass(fmt::format("{} is UTF-16", path));
  if (content->starts_with(byte_order_mark)) content->erase(0, byte_order_mark.size());
  std::string text;
  for (const std::string& line : split(replace_all(replace_all(*content, "\\\r\n", ""), "\\\n", ""), "\n")) {
    if (!trim(line).starts_with('#')) text = joined_options(text, trim(line));
  }
  for (const Option& option : parse_options(replace_all(text, "<CFGDIR>", folder_of(path)))) {
    const std::string flag = unquoted(option.flag);
    if (flag.starts_with('@'))
      add_option_file(files, path_from(folder_of(path), flag.substr(1)), place, depth + 1);
    else if (!matches_any(host_options, flag))
      files.options = joined_options(files.options, option.text);
  }
}

}  // namespace

Strings option_file_paths(const Driver& driver, const Strings& variables) {
  Strings paths;
  if (driver.row->compiler.option_file_names.size() == 0) return paths;
  Strings libraries = driver.files;
  std::ranges::transform(driver.files, std::back_inserter(libraries), real_path);
  for (const std::string& library : libraries) {
    for (const std::string& folder : paths_in(driver.row->compiler.option_file_folders, library, variables)) {
      for (const std::string& name : strings_of(driver.row->compiler.option_file_names)) {
        if (std::string path = folder + "/" + name; std::ranges::count(paths, path) == 0)
          paths.push_back(std::move(path));
      }
    }
  }
  return paths;
}

ConfigFiles read_config_files(const Driver& driver) {
  ConfigFiles files;
  if (driver.row->compiler.config_files.size() == 0 && driver.row->compiler.option_file_names.size() == 0) return files;
  const Strings variables = driver.variables_now();
  size_t place = 0;
  for (const std::string& path : paths_in(driver.row->compiler.config_files, driver.library, variables)) {
    const std::optional<std::string> content = add_file(files, path, place++);
    if (content && contains(lower_case(*content), "options")) throw Bypass(fmt::format("{} may add options", path));
  }
  for (const std::string& path : option_file_paths(driver, variables)) add_option_file(files, path, place++, 0);
  return files;
}

}  // namespace clkiln
