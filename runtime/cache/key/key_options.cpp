#include "runtime/cache/key/key_options.h"

#include <algorithm>
#include <array>

#include "runtime/cache/key/bypass.h"
#include "runtime/model/c_text.h"

namespace clkiln {
namespace {

bool is_modelled(const Option& option) {
  if (option.value.starts_with('=')) return false;  // relative to the compiler's system root
  if (matches_any({"-D", "-U", "-I", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-s", "-x"},
                  option.flag))
    return true;
  const bool for_another_tool = option.flag.starts_with("-W") && contains(option.flag, ",");
  return matches_any(modelled_flags, option.flag) && !for_another_tool && !contains(option.flag, "/") &&
         !contains(option.flag, "dump");
}

/// A piece of a quoted value, which a driver that knows no quotes takes for a word, but for no option.
bool is_stray(const Option& option) {
  const std::string word = unquoted(option.flag);
  const bool like_option =
      word.size() > 1 && word[0] == '-' && !is_digit(word[1]) && (word[1] == '-' || is_identifier_character(word[1]));
  return !like_option && !word.starts_with('@');
}

}  // namespace

void check_options_are_modelled(std::string_view text) {
  // It would swallow the options that the driver adds.
  const auto unclosed = [](std::string_view part) { return std::ranges::count(part, '"') % 2 != 0; };
  if (unclosed(text) || unclosed(replace_all(text, "\\\"", ""))) throw Bypass("a quote in the options is not closed");
  const std::vector<Reading> readings = readings_of_options(text);
  for (const Reading& reading : readings) {
    for (const Option& option : reading) {
      // Where a driver does not split at a line's end, the options around it are one word that it does not know.
      const bool run_together = option.flag.find_first_of("\t\n\r\f\v") != npos;
      if (is_modelled(option) || (&reading != readings.data() && (run_together || is_stray(option)))) continue;
      throw Bypass(fmt::format("option {} may name a file that clkiln cannot follow", option.text));
    }
  }
}

bool puts_paths_in_code(const Option& option) {
  return (option.flag.starts_with("-g") && option.flag != "-g0") || option.flag == "-profiling" ||
         contains(option.flag, "debug") || contains(option.flag, "line-info");
}

std::string without_folder(const Option& option) {
  const std::string folder = option.folder();
  // Drivers look for these in the whole string, and so find them inside a path too.
  constexpr std::array sought{"-cl-", "-ze-", "-create-library", "-enable-link", "-profiling", "-gline", "-cmc",
                              "-m32", "-m64", "-allow-zebin",    "-igc_opts",    "-vc-codegen"};
  if (std::ranges::any_of(sought, [&](const char* part) { return contains(folder, part); })) return option.text;
  std::string rest = option.text.substr(0, option.text.size() - folder.size());
  // Quotes and spaces decide whether a driver can use the folder at all.
  std::ranges::copy_if(folder, std::back_inserter(rest), [](char c) { return contains("\"' \\", {&c, 1}); });
  return rest;
}

}  // namespace clkiln
