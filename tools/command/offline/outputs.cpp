#include "tools/command/offline/outputs.h"

#include <algorithm>

#include "runtime/model/c_text.h"
#include "runtime/model/platform_container.h"

namespace clkiln {
namespace {

std::string identifier_for(std::string_view text) {
  const std::string name = replace_all(safe_file_name(text), "-", "_");
  return name.empty() || is_digit(name[0]) ? "kernels_" + name : name;
}

std::string for_make(const std::string& path) {
  return replace_all(replace_all(replace_all(path, " ", "\\ "), "#", "\\#"), "$", "$$");
}

}  // namespace

std::string as_platform_container(const Dispatch& cl, const std::vector<Product>& products) {
  const Candidate& first = products.at(0).device;
  PlatformContainer container{"FULL_PROFILE", "OpenCL 3.0", first.platform_name, "Intel(R) Corporation", {}};
  if (first.platform != nullptr) {
    const auto text = [&](cl_uint name) { return ask(cl.clGetPlatformInfo, name, first.platform).text(); };
    container = {
        text(CL_PLATFORM_PROFILE), text(CL_PLATFORM_VERSION), first.platform_name, text(CL_PLATFORM_VENDOR), {}};
  }
  for (const Product& product : products) {
    const Device& device = product.device.device;
    if (device.id == nullptr) {
      container.devices.push_back({device.name, container.vendor,
                                   has_option(target_named(device.name).row().internal_options, "-m32") ? 32U : 64U,
                                   product.binary});
    } else {
      container.devices.push_back({device.name, ask(cl.clGetDeviceInfo, CL_DEVICE_VENDOR, device.id).text(),
                                   ask(cl.clGetDeviceInfo, CL_DEVICE_ADDRESS_BITS, device.id).as<cl_uint>(),
                                   product.binary});
    }
  }
  return write_platform_container(container);
}

std::string as_header(const std::string& name, const std::vector<Product>& products) {
  std::string text = "/* Made by clkiln build. */\n#pragma once\n#include <stddef.h>\n";
  for (size_t i = 0; i < products.size(); ++i) {
    const std::string array = identifier_for(products.size() > 1 ? name + "_" + distinct_name(products, i) : name);
    const std::string& binary = products[i].binary;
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

std::string distinct_name(const std::vector<Product>& products, size_t index) {
  const Device& device = products[index].device.device;
  return device.id == nullptr ? device.name : std::to_string(index);
}

}  // namespace clkiln
