// What the words of a script's command stand for.
#pragma once

#include <charconv>

#include "runtime/support/opencl.h"
#include "runtime/support/os/files.h"

namespace clkiln::script_words {

/// A command names a program, kernel or function that is not there.
struct Absent {};

inline const char* options_of(const std::string& word) { return word == "NULL" ? nullptr : word.c_str(); }

inline size_t number(const Strings& words, size_t index) {
  size_t value = 1;
  if (index < words.size() && std::from_chars(&*words[index].begin(), &*words[index].end(), value).ec != std::errc())
    fail("{} is not a number", words[index]);
  return value;
}

inline std::string code_line(cl_int code) { return fmt::format("code {}\n", code); }

/// A script may come from anywhere, so it reaches no file outside the working folder.
inline const std::string& local_path(const std::string& path) {
  if (path.starts_with('/') || contains(path, "..")) fail("{} is not inside the working folder", path);
  return path;
}

inline std::string write_file(const std::string& path, std::string_view content) {
  make_folders(folder_of(local_path(path)));
  replace_file(path, content);
  return {};
}

}  // namespace clkiln::script_words
