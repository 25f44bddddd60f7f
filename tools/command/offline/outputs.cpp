#include "tools/command/offline/outputs.h"

#include <algorithm>

#include "runtime/model/c_text.h"
#include "tools/lib/machine/target_search.h"
#include "tools/lib/offline/platform_container.h"

namespace clkiln {
namespace {

std::string identifier_for(std::string_view text) {
  const std::string name = replace_all(safe_file_name(text), "-", "_");
  return name.empty() || is_digit(name[0]) ? "kernels_" + name : name;
}

std::string for_make(const std::string& path) {
  return replace_all(replace_all(replace_all(path, " ", "\\ "), "#", "\\#"), "$", "$$");
}

std::string platform_text(const Dispatch& cl, const Device& device, cl_uint name) {
  return ask(cl.clGetPlatformInfo, name, ask(cl.clGetDeviceInfo, CL_DEVICE_PLATFORM, device.id).as<cl_platform_id>())
      .text();
}

}  // namespace

std::string platform_name_of(const Dispatch& cl, const Device& device) {
  return device.id == nullptr ? "Intel Graphics Compiler" : platform_text(cl, device, CL_PLATFORM_NAME);
}

std::string as_platform_container(const Dispatch& cl, const Binaries& binaries) {
  const Device& first = binaries.at(0).device;
  PlatformContainer container{"FULL_PROFILE", "OpenCL 3.0", platform_name_of(cl, first), "Intel(R) Corporation", {}};
  if (first.id != nullptr) {
    container.profile = platform_text(cl, first, CL_PLATFORM_PROFILE);
    container.version = platform_text(cl, first, CL_PLATFORM_VERSION);
    container.vendor = platform_text(cl, first, CL_PLATFORM_VENDOR);
  }
  for (const auto& [device, target, bytes] : binaries) {
    if (device.id == nullptr) {
      container.devices.push_back(
          {device.name, container.vendor, has_option(target.internal_options.at(0), "-m32") ? 32U : 64U, bytes});
    } else {
      container.devices.push_back({device.name, ask(cl.clGetDeviceInfo, CL_DEVICE_VENDOR, device.id).text(),
                                   ask(cl.clGetDeviceInfo, CL_DEVICE_ADDRESS_BITS, device.id).as<cl_uint>(), bytes});
    }
  }
  return write_platform_container(container);
}

std::string as_archive(const Binaries& binaries) {
  std::vector<std::pair<Target, std::string>> members;
  for (const DeviceBinary& binary : binaries) {
    if (!is_for_igc(binary.target))
      fail("--format=archive is only for Intel's GPUs, which {} is not", binary.device.name);
    members.emplace_back(binary.target, binary.bytes);
  }
  return archive_of(members);
}

std::string as_header(const std::string& name, const Binaries& binaries) {
  std::string text = "/* Made by clkiln build. */\n#pragma once\n#include <stddef.h>\n";
  for (size_t i = 0; i < binaries.size(); ++i) {
    const std::string array = identifier_for(binaries.size() > 1 ? name + "_" + distinct_name(binaries, i) : name);
    const std::string& binary = binaries[i].bytes;
    text += fmt::format("\nstatic const size_t {0}_size = {1};\nstatic const unsigned char {0}[] = {{", array,
                        binary.size());
    for (size_t at = 0; at < binary.size(); ++at)
      text += fmt::format("{}{},", at % 24 == 0 ? "\n" : "", static_cast<unsigned char>(binary[at]));
    text += "\n};\n";
  }
  return text;
}

std::string as_depfile(const Strings& outputs, const std::set<std::string>& prerequisites, bool always_stale) {
  Strings targets;
  std::ranges::transform(outputs, std::back_inserter(targets), for_make);
  Strings files;
  std::ranges::transform(prerequisites, std::back_inserter(files), for_make);
  if (always_stale) files.push_back(targets.at(0) + ".never-made");
  // An empty rule for each file lets make go on when one has been deleted.
  return fmt::format("{}: {}\n{}:\n", join(targets, " "), join(files, " \\\n  "), join(files, ":\n"));
}

std::string distinct_name(const Binaries& binaries, size_t index) {
  const std::string& name = binaries[index].target.name;
  return name.empty() ? std::to_string(index) : name;
}

}  // namespace clkiln
