#include "tools/command/subcommand.h"
#include "tools/lib/inspection/extraction.h"

namespace clkiln {

Work extract_command(CLI::App& app) {
  struct Options {
    std::string name;
    std::string folder;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("key", given->name, "The start of a key, or a kernel's name")->required();
  app.add_option("folder", given->folder, "A new or an empty folder")->required();
  return [given](const Settings& settings, const Strings&) {
    const std::optional<RecordedBuild> build = find_build(settings, given->name);
    if (!build)
      fail("{}: no build on record has such a key or kernel; see `clkiln list` and `clkiln list --failed`",
           given->name);
    extract_build(*build, given->folder);
    fmt::print("{} repeats the build\n", printable(given->folder + "/repeat.sh"));
    return 0;
  };
}

}  // namespace clkiln
