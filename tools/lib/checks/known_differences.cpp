#include "tools/lib/checks/known_differences.h"

#include <array>

#include "runtime/model/c_text.h"

namespace clkiln {
namespace {

constexpr std::string_view log_line = "build 1183 ";

std::string without_context_references(std::string line) {
  return line.erase(0, line.starts_with("context references") ? npos : 0);
}

/// Drivers compile a temporary file with a random name, or call each source by its number in the process. Kept headers
/// are laid out below a temporary folder of ours, and a worker names its folders by descriptors.
std::string without_temporary_names(std::string line) {
  if (const size_t type = line.find("(unnamed"); type != npos && line.starts_with("argument "))
    return line.erase(type, line.find(':', type) - type);
  if (!line.starts_with(log_line)) return line;
  constexpr std::string_view copy = "/scratch/tmp/clkiln-";
  Strings words = split(line, " ");
  for (std::string& word : words) {
    if (const size_t at = word.find(copy); at != npos)
      word.erase(word.find('/'), word.find('/', at + copy.size()) - word.find('/'));
    // The copy of a relative include folder has a whole path.
    if (const size_t at = word.find("/work/case"); at != npos && contains(line, "Options used by"))
      word.erase(word.find('/'), word.find('/', at + 6) + 1 - word.find('/'));
    const size_t digits = word.find_first_not_of("0123456789");
    // A worker has PoCL's temporary files in a folder of its own.
    const bool is_temporary =
        contains(word, "/scratch/") || contains(word, "/tempfile_") || word.starts_with("/proc/self/fd/");
    if (is_temporary || (digits > 0 && digits != npos && word[digits] == ':')) word.erase(0, word.find(':'));
  }
  return join(words, " ");
}

std::string without_lines_of_options(std::string line) {
  constexpr std::string_view place = "<command line>:";
  for (size_t at = 0; line.starts_with(log_line) && (at = line.find(place, at)) != npos;) {
    at += place.size();
    line.erase(at, line.find_first_not_of("0123456789", at) - at);
  }
  return line;
}

std::string without_front_end_warnings(std::string line) {
  if (!line.starts_with(log_line)) return line;
  const size_t back_end = line.find("(): Warning: Function");
  const bool only_warns = contains(line, "<kernel>:") && !contains(line, "error");
  if (back_end != npos) return line.erase(0, back_end);
  return only_warns ? std::string(trim(log_line)) : line;
}

constexpr std::array differences{
    KnownDifference{"After a hit, and on Intel's GPUs after a miss too, `CL_CONTEXT_REFERENCE_COUNT` also counts the "
                    "program that holds the code.",
                    without_context_references},
    KnownDifference{"A log, or the type of an argument that has no name, can hold other temporary names: that of the "
                    "source when it was first compiled, or that of a copy of kept headers.",
                    without_temporary_names},
    KnownDifference{"Where clkiln adds its hidden `-D`, a log counts one more line of `<command line>` before the "
                    "macros that a layer below or a variable adds.",
                    without_lines_of_options},
    KnownDifference{"On NVIDIA's driver, one build with `-w` hides the front end's warnings for the rest of the "
                    "process. So a hit can show them where the bare driver would not, or lack them.",
                    without_front_end_warnings},
};

}  // namespace

std::span<const KnownDifference> known_differences() { return differences; }

bool differ_only_as_known(const std::string& bare, const std::string& layered) {
  const auto masked = [](std::string line) {
    for (const KnownDifference& difference : differences) line = difference.mask(std::move(line));
    return line;
  };
  return masked(bare) == masked(layered);
}

}  // namespace clkiln
