#include "tools/lib/offline/inputs.h"

#include <algorithm>

#include "runtime/drivers/binaries.h"
#include "runtime/model/intermediate.h"
#include "runtime/model/limits.h"
#include "runtime/support/os/this_process.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/os/terminal.h"

namespace clkiln {

std::string read_input(const std::string& path) {
  if (path == standard_input_name) return read_standard_input(max_source_size);
  const File file = File::must_open(path);
  const FileStatus status = file.status();
  if (!status.is_regular) fail("{}: not a regular file", path);
  if (status.size == 0) fail("{}: it is empty", path);
  if (status.size > max_source_size) fail("{}: it is over the limit of 256 MiB of source", path);
  return file.read_all();
}

InputFile input_from(const std::string& path, std::string bytes) {
  if (is_spirv(bytes)) return {path, InputFile::Kind::spirv, std::move(bytes)};
  if (is_driver_binary(bytes)) return {path, InputFile::Kind::binary, std::move(bytes)};
  if (is_utf16(bytes)) fail("{}: it is UTF-16; save it as UTF-8", path);
  if (path != standard_input_name && !matches_any({"*.cl", "*.clcpp", "*.opencl"}, lower_case(path)))
    fail("{}: unknown kind of file: it is not a .cl, .clcpp or .opencl source, SPIR-V, bitcode or a driver's binary",
         path);
  if (contains(bytes, {"\0", 1})) fail("{}: it holds NUL bytes, as UTF-16 does; save it as UTF-8", path);
  return {path, InputFile::Kind::source, std::move(bytes)};
}

void OptionText::add(const Strings& words) {
  std::string text;
  const auto flush = [&] {
    if (has_unbalanced_quote(text)) fail("a quote is not closed in the options: {}", text);
    for (const Option& option : parse_options(std::exchange(text, ""))) {
      if (option.flag == "-I")
        add_include_folder(unquoted(option.value));
      else
        text_ = joined_options(text_, option.text);
    }
  };
  for (size_t i = 0; i < words.size(); ++i) {
    const bool apart = words[i] == "-I" && i + 1 < words.size();
    if (apart || (words[i].starts_with("-I") && exists(words[i].substr(2)))) {
      flush();
      add_include_folder(apart ? words[++i] : words[i].substr(2));
    } else {
      text = joined_options(text, words[i]);
    }
  }
  flush();
}

void OptionText::add_language_of(const InputFile& input) {
  if (lower_case(input.path).ends_with(".clcpp") && !contains(text_, "-cl-std=")) add({"-cl-std=CLC++"});
}

void OptionText::add_include_folder(const std::string& folder) {
  std::string name = folder;
  if (folder.find_first_of(" \t\n\"'\\") != std::string::npos) {
    const File& held = held_.emplace_back(File::must_open(folder, Access::folder), folder).first;
    name = fmt::format("/proc/self/fd/{}", held.descriptor());
  }
  text_ = joined_options(text_, "-I " + name);
}

std::string OptionText::readable(std::string log) const {
  for (const auto& [file, folder] : held_) {
    for (const std::string& process : {std::string("self"), std::to_string(this_process())})
      log = replace_all(log, fmt::format("/proc/{}/fd/{}/", process, file.descriptor()), folder + "/");
  }
  return log;
}

}  // namespace clkiln
