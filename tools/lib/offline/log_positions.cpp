#include "tools/lib/offline/log_positions.h"

#include "instruments/debugger/report.h"

namespace clkiln {

std::string with_file_names(std::string log, const Recipe& recipe, std::string_view name) {
  if (name.empty() || !contains(log, name)) return log;
  const std::string text = recipe.readable_text();
  std::string file(name);
  uint64_t actual = 1;
  uint64_t named = 1;
  for (std::string_view rest = text; !rest.empty(); ++actual, ++named) {
    const std::string_view line = take_line(rest);
    if (const Strings pieces = split(line, "\""); line.starts_with("#line ") && pieces.size() > 1) {
      file = pieces[1];
      named = numbers_in(pieces[0] + " 1")[0] - 1;
    } else if (file != name) {
      log = replace_all(log, fmt::format("{}:{}:", name, actual), fmt::format("{}:{}:", file, named));
    }
  }
  return log;
}

}  // namespace clkiln
