// Build options, as whole options: quotes are respected, and `-I dir` is one option.
#pragma once

#include "runtime/support/quoting.h"
#include "runtime/support/text.h"

namespace clkiln {

struct Option {
  std::string text;   ///< as written
  std::string flag;   ///< `-D`, `-I` and the like for an option that takes a value; otherwise all of it
  std::string value;  ///< as written, with any quotes

  /// Without quotes, and without the space between flag and value.
  std::string plain() const;
  /// The end of `text` that may be a folder of headers: the value of `-I`, or an absolute path that `-D` gives a macro.
  std::string folder() const;
  bool operator==(const Option&) const = default;
};

/// Splits `text` as a shell would.
std::vector<Option> parse_options(std::string_view text);
std::vector<Option> options_of_words(const Strings& words);
std::string unquoted(std::string_view word);
bool has_option(std::string_view text, std::string_view flag);

/// Two option strings, with a space between them if both are there.
std::string joined_options(std::string_view first, std::string_view second);
/// The `folder` of each option that has one.
Strings include_folders(std::string_view text);
/// The `log` of a build with the options `recorded`, as it reads with `asked`, which differ only in include folders
/// and in the order and spelling of -D.
std::string relocated_log(std::string_view log, std::string_view recorded, std::string_view asked);

/// From the last `-cl-std`, such as 12 or 30, or for C++ the version that it builds on. It is 12 without one.
int language_version(std::string_view text);
bool allows_non_uniform(std::string_view text);

/// `text` without the options that `patterns` names. A pattern is a whole option, or `-DNAME` for any value, or the
/// start of an option and `*`.
std::string without_options(std::string_view text, std::string_view patterns);

/// How the definition starts that keeps a driver's own cache from serving old code.
inline constexpr std::string_view hidden_macro_option = "-DCLKILN_";
std::string without_hidden_macro(std::string text);

inline constexpr std::string_view gtpin_option = "-cl-intel-gtpin-rera";

}  // namespace clkiln
