#include "tools/lib/inspection/specimen.h"

#include <algorithm>

#include "runtime/cache/store/store.h"
#include "runtime/drivers/binaries.h"
#include "runtime/model/intermediate.h"
#include "runtime/support/elf_file.h"
#include "runtime/support/os/streams.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/machine/absent_devices.h"
#include "tools/lib/machine/device_choice.h"
#include "tools/lib/machine/target_search.h"
#include "tools/lib/offline/offline_build.h"
#include "tools/lib/offline/platform_container.h"
#include "tools/lib/transfer/own_code.h"

namespace clkiln {
namespace {

Specimen specimen_of(RecordedBuild build) {
  Specimen specimen{{build.device(), build.recipe ? build.recipe->options : ""}};
  if (const std::optional<Entry>& entry = build.entry) {
    specimen = {{entry->device, entry->options, kernels_of(entry->binary, entry->answers, entry->machine_code)},
                entry->binary,
                entry->machine_code};
  }
  specimen.build = std::move(build);
  return specimen;
}

/// Unless the user has chosen, a binary goes to its own driver, since another may crash on it.
Device device_to_build_on(Runtime& runtime, const HowToBuild& how, const InputFile& input) {
  const std::vector<Candidate> devices = installed_devices(runtime.cl, runtime.identities);
  for (const Candidate& candidate :
       how.device.empty() && input.kind == InputFile::Kind::binary ? devices : std::vector<Candidate>()) {
    if (is_binary_of(*candidate.device.driver->row, input.bytes)) return candidate.device;
  }
  return choose_device(devices, how.device, false).device;
}

Specimen built_specimen(const Settings& settings, const HowToBuild& how, const InputFile& input) {
  OptionText options;
  if (input.kind == InputFile::Kind::source) options.add_include_folder(folder_of(input.path));
  options.add(how.options);
  options.add_language_of(input);
  const std::vector<Target> targets = targets_named(settings, how.target);
  if (targets.size() > 1) fail("--target {} stands for several GPUs; name one", how.target);
  // Only NVIDIA's driver reads the argument info that its compiler makes.
  const bool tells_arguments = targets.empty() || targets[0].needs_driver() || is_for_igc(targets[0]);
  if (input.kind == InputFile::Kind::source && tells_arguments) options.add({"-cl-kernel-arg-info"});
  const std::unique_ptr<Runtime> owned_runtime = offline_runtime(settings, targets);
  Runtime& runtime = *owned_runtime;
  OfflineBuild build = targets.empty()
                           ? OfflineBuild(runtime, options, Devices{device_to_build_on(runtime, how, input)})
                           : OfflineBuild(runtime, options, targets[0]);
  const BuildResult result = build.build(Step::build, {input});
  const bool is_binary = input.kind == InputFile::Kind::binary;
  if (!result.succeeded && is_binary)
    fail("{} does not load it; it is damaged, or for another device", result.devices.at(0).name);
  write_standard_error(is_binary ? "" : build.log);
  if (!result.succeeded) fail("it does not build");
  const Entry& record = *result.records.at(0);
  Specimen specimen{
      {result.devices[0].name, result.recipe.options, kernels_of(record.binary, record.answers, record.machine_code)},
      is_binary && !code_in(input.bytes).empty() ? input.bytes : record.binary,
      record.machine_code};
  specimen.build.cache = runtime.cache.folder();
  Recipe recipe = result.recipe;
  for (FoundHeader& header : recipe.files) header.path = options.readable(header.path);
  if (!is_binary) specimen.build.recipe = std::move(recipe);
  if (input.kind == InputFile::Kind::source) specimen.file_text = input.bytes;
  return specimen;
}

Specimen specimen_of_bytes(const Settings& settings, const HowToBuild& how, const std::string& path,
                           std::string bytes) {
  if (auto decoded = decode_binary(bytes)) return {*decoded, std::move(bytes)};
  const bool is_chosen_for = !how.device.empty() || !how.target.empty();
  if (is_spirv(bytes) && how.keeps_spirv && !is_chosen_for) {
    Specimen specimen{{"SPIR-V"}, std::move(bytes)};
    for (const std::string& name : entry_points_in(specimen.binary)) specimen.program.kernels.push_back({name});
    return specimen;
  }
  // This also finds a binary that is cut short, before its driver does.
  if (code_in(bytes).empty() && is_elf(bytes) && !is_chosen_for) {
    if (const ElfFile file = read_elf(bytes); file.find(".interp") != nullptr || file.find(".eh_frame") != nullptr)
      fail("it is a program or library for the host, and no binary of an OpenCL driver");
  }
  return built_specimen(settings, how, input_from(path, std::move(bytes)));
}

std::vector<Specimen> specimens_in_file(const Settings& settings, const HowToBuild& how, const std::string& path) {
  std::string bytes = read_input(path);
  if (bytes.starts_with("KILN")) {
    RecordedBuild build{.entry = with_all_pieces(settings.cache_roots(), open_entry(bytes))};
    build.key = build.entry->key;
    build.key_inputs = build.entry->key_inputs;
    return {specimen_of(std::move(build))};
  }
  std::vector<Specimen> specimens;
  for (const auto& member : members_of(bytes))
    specimens.push_back(specimen_of_bytes(settings, how, path, member.second));
  if (!specimens.empty()) return specimens;
  if (!is_platform_container(bytes)) return {specimen_of_bytes(settings, how, path, std::move(bytes))};
  for (const auto& part : read_platform_container(bytes).devices) {
    specimens.emplace_back();
    try {
      specimens.back() = specimen_of_bytes(settings, {part.name, "", how.options}, path, part.binary);
    } catch (const Error& error) {
      warn(fmt::format("{}: the kernels for {} cannot be shown: {}", path, part.name, error.what()));
    }
    specimens.back().program.target = part.name;
  }
  return specimens;
}

}  // namespace

std::vector<Specimen> specimens_named(const Settings& settings, const HowToBuild& how, const std::string& name) {
  try {
    const auto status = status_of(name);
    if (status && !status->is_folder) return specimens_in_file(settings, how, name);
    std::optional<RecordedBuild> build = find_build(settings, name);
    if (!build) fail("{}", status ? "it is a folder" : "there is no such file, and no entry with such a key or kernel");
    return {specimen_of(std::move(*build))};
  } catch (const ErrorWithList&) {
    throw;
  } catch (const Error& error) {
    fail("{}{}", std::string_view(error.what()).starts_with(name + ":") ? "" : name + ": ", error.what());
  }
}

}  // namespace clkiln
