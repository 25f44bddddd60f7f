#include "runtime/cache/store/store.h"
#include "runtime/drivers/binaries.h"
#include "runtime/machine/absent_devices.h"
#include "runtime/machine/device_choice.h"
#include "runtime/model/platform_container.h"
#include "runtime/offline/offline_build.h"
#include "runtime/support/envelope.h"
#include "tools/command/offline/kernel_display.h"
#include "tools/command/subcommand.h"

namespace clkiln {
namespace {

/// How to build what cannot just be read.
struct HowToBuild {
  std::string device;
  std::string target;
  Strings options;
};

ProgramInfo of_entry(const Entry& entry) {
  return {entry.device, entry.options, kernels_of(entry.binary, entry.answers)};
}

Entry entry_by_key(const Settings& settings, const std::string& start) {
  const CacheFolder cache(settings.cache_dir);
  Strings keys = start.size() < 4 ? Strings() : list_folder(folder_of(cache.path(Part::entries, start)));
  std::erase_if(keys, [&](const std::string& key) { return !key.starts_with(start); });
  if (keys.size() > 1) fail("several keys start with this");
  const auto entry = keys.empty() ? std::nullopt : read_entry(cache, keys[0]);
  if (!entry) fail("there is no such file, and no entry with such a key");
  return *entry;
}

ProgramInfo of_bytes(const Settings& settings, const HowToBuild& how, const std::string& path, std::string bytes) {
  if (auto decoded = decode_binary(bytes)) return *decoded;
  const InputFile input = input_from(path, std::move(bytes));
  OptionText options;
  if (input.kind == InputFile::Kind::source) options.add_include_folder(folder_of(path));
  options.add(how.options);
  if (input.kind == InputFile::Kind::source) options.add({"-cl-kernel-arg-info"});
  const std::vector<Target> targets = targets_named(settings, how.target);
  if (targets.size() > 1) fail("--target {} stands for several GPUs; name one", how.target);
  Runtime runtime = offline_runtime(settings, targets);
  OfflineBuild build =
      targets.empty()
          ? OfflineBuild(
                runtime, options,
                Devices{choose_device(installed_devices(runtime.cl, runtime.identities), how.device, false).device})
          : OfflineBuild(runtime, options, targets[0]);
  const BuildResult result = build.build(Step::build, {input});
  write_standard_error(build.log);
  if (!result.succeeded) fail("it does not build");
  return {result.devices[0].name, result.recipe.options,
          kernels_of(result.records[0]->binary, result.records[0]->answers)};
}

std::vector<ProgramInfo> inspect(const Settings& settings, const HowToBuild& how, const std::string& path) {
  if (!exists(path)) return {of_entry(entry_by_key(settings, path))};
  std::string bytes = map_input(path);
  if (bytes.starts_with("KILN")) return {of_entry(unseal<Entry>(bytes))};
  std::vector<ProgramInfo> programs;
  for (const auto& member : members_of(bytes)) programs.push_back(of_bytes(settings, how, path, member.second));
  if (!programs.empty()) return programs;
  if (!is_platform_container(bytes)) return {of_bytes(settings, how, path, std::move(bytes))};
  for (const auto& part : read_platform_container(bytes).devices) {
    programs.emplace_back();
    try {
      programs.back() = of_bytes(settings, {part.name, "", how.options}, path, part.binary);
    } catch (const Error& error) {
      warn(fmt::format("{}: the kernels for {} cannot be shown: {}", path, part.name, error.what()));
    }
    programs.back().target = part.name;
  }
  return programs;
}

}  // namespace

Work inspect_command(CLI::App& app) {
  struct Options {
    std::string path;
    bool json = false;
    std::string device;
    std::string target;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("file", given->path, "A source, a binary, a container, an entry, or the start of a key")->required();
  app.add_flag("--json", given->json, "Print JSON");
  app.add_option("--device", given->device, "The device to build a source for");
  app.add_option("--target", given->target, "The absent GPU to build a source for");
  app.footer("Build options follow: clkiln inspect FILE -- OPTIONS...");
  return [given](const Settings& settings, const Strings& options) {
    const std::string& path = given->path;
    try {
      (given->json ? print_inspected_json
                   : print_inspected)(inspect(settings, {given->device, given->target, options}, path));
    } catch (const Error& error) {
      fail("{}{}", std::string_view(error.what()).starts_with(path + ":") ? "" : path + ": ", error.what());
    }
    return 0;
  };
}

}  // namespace clkiln
