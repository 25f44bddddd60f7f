
#include "runtime/pipeline/runtime.h"
#include "runtime/support/os/streams.h"
#include "tools/command/subcommand.h"
#include "tools/lib/machine/device_choice.h"
#include "tools/lib/os/terminal.h"
#include "tools/lib/transfer/transfer.h"

namespace clkiln {
namespace {

void describe_devices(const Settings& settings, std::FILE* messages) {
  if (!settings.stores()) fail("mode: it lets nothing be stored");
  Runtime runtime(open_loader(), settings);
  bool any = false;
  for (const Candidate& candidate : installed_devices(runtime.cl, runtime.identities, devices_to_check)) {
    if (!can_be_probed(candidate.device)) continue;
    const ProbeResult probed = runtime.back_ends.probes.await(candidate.device);
    any = any || probed.objection.empty();
    if (probed.objection.empty())
      fmt::print(messages, "{} is the target {}\n", printable(candidate.device.name), probed.target.name);
    else
      warn(fmt::format("{} cannot be compiled for elsewhere: {}", candidate.device.name, probed.objection));
  }
  if (!any) fail("there is no GPU of Intel's, NVIDIA's or AMD's here that can be described");
}

}  // namespace

Work export_command(CLI::App& app) {
  struct Options {
    std::string path;
    std::string application;
    std::string age;
    bool devices_only = false;
    bool recipes_only = false;
    bool binaries_only = false;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("file", given->path,
                 "The bundle to write, or - for the standard output. It is signed if there is a signing_key")
      ->required();
  app.add_option("--application", given->application, "Only what this application built; a shell pattern");
  app.add_option("--max-age", given->age, "Only what was used within this time, such as 7d");
  app.add_flag("--devices-only", given->devices_only,
               "Describe this machine's GPUs for `warm --target`, and export nothing else");
  app.add_flag("--recipes-only", given->recipes_only, "Plans, recipes and headers, but no binaries")
      ->excludes("--devices-only");
  app.add_flag("--binaries-only", given->binaries_only, "Entries, but no sources, headers or plans")
      ->excludes("--devices-only", "--recipes-only");
  return [given](const Settings& settings, const Strings&) {
    ExportFilter filter{.application = given->application,
                        .devices_only = given->devices_only,
                        .recipes_only = given->recipes_only,
                        .binaries_only = given->binaries_only};
    if (!given->age.empty()) filter.since = now() - parsed(parse_duration, "--max-age ", given->age);
    const CacheFolder cache = open_cache(settings);
    const KeyRing keys(settings.remote.signing_key, {});
    const bool streams = given->path == standard_stream;
    if (streams && output_is_terminal()) throw UsageError("a bundle is not written to a terminal");
    std::FILE* const messages = streams ? stderr : stdout;
    if (given->devices_only) describe_devices(settings, messages);
    fmt::print(messages, "{}",
               export_bundle(cache, given->path, filter, keys).text(keys.signs() ? "exported and signed" : "exported"));
    return 0;
  };
}

}  // namespace clkiln
