#include "runtime/cache/store.h"
#include "runtime/model/intel_container.h"
#include "runtime/model/platform_container.h"
#include "runtime/support/envelope.h"
#include "tools/command/offline/compilation.h"
#include "tools/command/offline/kernel_display.h"
#include "tools/command/subcommand.h"

namespace clkiln {
namespace {

/// How to build what cannot just be read.
struct InspectRequest {
  const std::string& device;
  const std::string& target;
  const Strings& options;
};

Inspected of_entry(const Entry& entry) {
  return {entry.device, entry.options, kernels_of(entry.binary, entry.answers)};
}

Entry entry_by_key(const Settings& settings, const std::string& start) {
  const CacheFolder cache(settings.cache_dir);
  Strings keys = start.size() < 4 ? Strings() : list_folder(folder_of(cache.path_of_key("entries", start)));
  std::erase_if(keys, [&](const std::string& key) { return !key.starts_with(start); });
  if (keys.size() > 1) fail("several keys start with this");
  const auto entry = keys.empty() ? std::nullopt : read_entry(cache, keys[0]);
  if (!entry) fail("there is no such file, and no entry with such a key");
  return *entry;
}

Inspected of_bytes(const Settings& settings, const InspectRequest& request, const std::string& path,
                   std::string bytes) {
  if (const std::string code = intel::device_binary_in(bytes); !code.empty()) {
    return {join(intel::targets_of(code), " or "), intel::options_of(bytes), decode_kernels(bytes)};
  }
  const InputFile input = input_from(path, std::move(bytes));
  OptionText options;
  if (input.kind == InputFile::Kind::source) options.add_include_folder(folder_of(path));
  options.add(request.options);
  if (input.kind == InputFile::Kind::source) options.add({"-cl-kernel-arg-info"});
  OfflineCompiler compiler(settings, request.target.empty());
  Runtime& runtime = compiler.runtime();
  const Destination destination =
      request.target.empty()
          ? Destination{{choose_device(installed_devices(runtime.cl, runtime.identities), request.device, false)}}
          : compiler.for_target(target_named(request.target));
  const Compilation built = compiler.compile(Step::build, {input}, options, destination);
  write_standard_error(built.log);
  if (built.products.empty()) fail("it does not build");
  const Product& product = built.products[0];
  return {product.device.device.name, built.options, kernels_of(product.binary, product.answers)};
}

std::vector<Inspected> inspect(const Settings& settings, const InspectRequest& request, const std::string& path) {
  if (!exists(path)) return {of_entry(entry_by_key(settings, path))};
  std::string bytes = map_input(path);
  if (bytes.starts_with("KILN")) return {of_entry(unseal<Entry>(bytes))};
  if (!is_platform_container(bytes)) return {of_bytes(settings, request, path, std::move(bytes))};
  std::vector<Inspected> programs;
  for (const auto& part : read_platform_container(bytes).devices) {
    programs.emplace_back();
    try {
      programs.back() = of_bytes(settings, {part.name, "", request.options}, path, part.binary);
    } catch (const Error& error) {
      warn(fmt::format("{}: the kernels for {} cannot be shown: {}", path, part.name, error.what()));
    }
    programs.back().target = part.name;
  }
  return programs;
}

}  // namespace

Work inspect_command(Arguments& arguments) {
  const std::string& path =
      arguments.text("file", "A source, a binary, a container, an entry, or the start of a key", true);
  const bool& json = arguments.flag("--json", "Print JSON");
  const InspectRequest request{arguments.text("--device", "The device to build a source for"),
                               arguments.text("--target", "The Intel GPU to build a source for"),
                               arguments.after_dashes("Build options follow: clkiln inspect FILE -- OPTIONS...")};
  return [&, request](const Settings& settings) {
    try {
      (json ? print_inspected_json : print_inspected)(inspect(settings, request, path));
    } catch (const Error& error) {
      fail("{}{}", std::string_view(error.what()).starts_with(path + ":") ? "" : path + ": ", error.what());
    }
    return 0;
  };
}

}  // namespace clkiln
