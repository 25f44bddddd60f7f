#include "tools/command/offline/kernel_display.h"
#include "tools/command/specimen_options.h"
#include "tools/lib/binaries/reading.h"

namespace clkiln {

Work inspect_command(CLI::App& app) {
  struct Options : SpecimenOptions {
    std::string name;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("file", given->name,
                 "A source, a binary, a container, an entry, the start of a key, or a kernel's name")
      ->required();
  given->name_chooses_kernel = true;
  given->declare(app, "inspect FILE");
  return [given](const Settings& settings, const Strings& options) {
    std::vector<ProgramInfo> programs;
    for (Specimen& specimen : given->load(settings, given->name, options)) {
      if (const RecordedBuild& build = specimen.build; !build.key.empty() && !build.entry)
        fail("{}: there is no code, since this build is {}; `clkiln extract` gives its source", given->name,
             build.state == RecordedBuild::State::failed ? "one that failed" : build.state_in_words());
      programs.push_back(std::move(specimen.program));
    }
    (given->json ? print_inspected_json : print_inspected)(programs);
    return 0;
  };
}

}  // namespace clkiln
