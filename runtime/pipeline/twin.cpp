#include "runtime/pipeline/twin.h"

#include <algorithm>
#include <deque>

#include "runtime/compiler_interface/driver_compiler.h"

namespace clkiln {
namespace {

bool same_options(const TwinPart& a, const TwinPart& b) {
  return a.options == nullptr || b.options == nullptr ? a.options == b.options
                                                      : std::string_view(a.options) == b.options;
}

OwnedProgram load_code(const Dispatch& cl, const DriverRow& row, cl_context context, const std::vector<TwinPart>& parts,
                       std::string Entry::*code) {
  DeviceIds devices;
  std::vector<std::string_view> binaries;
  std::deque<std::string> mended;
  for (const TwinPart& part : parts) {
    devices.push_back(part.device);
    const std::string& binary = (*part.record).*code;
    const std::string log = part.record->answers.log();
    mended.push_back(log.empty()
                         ? ""
                         : row.finisher->with_log(binary, relocated_log(log, part.record->options,
                                                                        part.options != nullptr ? part.options : "")));
    binaries.emplace_back(mended.back().empty() ? binary : mended.back());
  }
  OwnedProgram twin = load_binaries(cl, context, devices, binaries);
  // Devices that were built together are built together again: on some drivers each call undoes the one before.
  for (std::vector<TwinPart> left = parts; twin && !left.empty();) {
    const TwinPart first = left.front();
    devices.clear();
    std::erase_if(left, [&](const TwinPart& part) {
      const bool together = part.executable == first.executable && same_options(part, first);
      if (together) devices.push_back(part.device);
      return together;
    });
    if (first.executable &&
        cl.clBuildProgram(twin.get(), devices.size(), devices.data(), first.options, nullptr, nullptr) != CL_SUCCESS) {
      return {};
    }
  }
  return twin;
}

}  // namespace

OwnedProgram load_twin(const Dispatch& cl, const DriverRow& row, cl_context context,
                       const std::vector<TwinPart>& parts) {
  if (std::ranges::none_of(parts, [](const TwinPart& part) { return part.record->machine_code.empty(); })) {
    if (OwnedProgram twin = load_code(cl, row, context, parts, &Entry::machine_code)) return twin;
  }
  return load_code(cl, row, context, parts, &Entry::binary);
}

}  // namespace clkiln
