#include "tools/command/offline/spellings.h"

#include "tools/command/subcommand.h"

namespace clkiln {

namespace {

constexpr Names names_with_value = {"o",      "ir",     "output",   "output-file",   "bo",
                                    "input",  "spv",    "binary",   "cmd",           "device",
                                    "target", "march",  "format",   "depfile",       "log",
                                    "name",   "kernel", "constant", "max-registers", "max-local-memory"};

}  // namespace

Strings take_build_options(Strings& words) {
  Strings ours;
  Strings taken;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    Strings& list =
        matches_any({"-D*", "-I*", "-U*", "-cl-*", "-ze-*", "-nv-*", "-w", "-Werror", "-g"}, word) ? taken : ours;
    list.push_back(word);
    const bool has_value =
        matches_any({"-D", "-I", "-U"}, word) ||
        (word.starts_with('-') && matches_any(names_with_value, word.substr(word.starts_with("--") ? 2 : 1)));
    if (has_value && &list == &taken && i + 1 == words.size()) throw UsageError(word + " needs a value");
    if (has_value && i + 1 < words.size()) list.push_back(words[++i]);
  }
  words = std::move(ours);
  return taken;
}

Strings respell_build(const Strings& words) {
  Strings ours;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (!word.starts_with('-')) {
      ours.push_back("--input=" + word);
      continue;
    }
    const size_t start = word.starts_with("--") ? 2 : 1;
    const size_t equals = word.find('=');
    const std::string name = word.substr(start, equals - start);
    if (!matches_any(names_with_value, name)) {
      ours.push_back(name.size() > 1 ? "--" + word.substr(start) : word);
      continue;
    }
    if (equals == std::string::npos && i + 1 == words.size()) throw UsageError(word + " needs a value");
    const std::string value = equals == std::string::npos ? words[++i] : word.substr(equals + 1);
    if (value.empty() && name != "bo") throw UsageError(word + " needs a value");
    if (matches_any({"input", "spv", "binary"}, name)) {
      for (const std::string& path : split(value, ",")) ours.push_back("--input=" + path);
    } else if (!value.empty()) {
      ours.push_back(fmt::format("--{}={}", matches_any({"o", "ir"}, name) ? "output" : name, value));
    }
  }
  return ours;
}

}  // namespace clkiln
