#include "runtime/pipeline/twin.h"

#include <algorithm>
#include <deque>

#include "runtime/compiler_interface/driver_compiler.h"

namespace clkiln {
namespace {

bool are_built_alike(const TwinPart& a, const TwinPart& b) {
  if (a.executable != b.executable) return false;
  if (a.options == nullptr || b.options == nullptr) return a.options == b.options;
  return std::string_view(a.options) == b.options;
}

/// Empty if `binary` is loaded as it is.
std::string with_log(const BinaryFormat& format, const std::string& binary, const TwinPart& part) {
  const std::string log = part.record->answers.log();
  return log.empty() ? "" : format.with_log(binary, log);
}

/// Devices that were built together are built together again: on some drivers each call undoes the one before.
bool build_all(const Dispatch& cl, cl_program twin, std::vector<TwinPart> parts) {
  while (!parts.empty()) {
    const TwinPart first = parts.front();
    const auto is_alike = [&](const TwinPart& part) { return are_built_alike(part, first); };
    DeviceIds devices;
    for (const TwinPart& part : parts) {
      if (is_alike(part)) devices.push_back(part.device);
    }
    std::erase_if(parts, is_alike);
    if (!first.executable) continue;
    if (cl.clBuildProgram(twin, devices.size(), devices.data(), first.options, nullptr, nullptr) != CL_SUCCESS)
      return false;
  }
  return true;
}

OwnedProgram load_code(const Dispatch& cl, const DriverRow& row, cl_context context, const std::vector<TwinPart>& parts,
                       std::string Entry::*code) {
  DeviceIds devices;
  std::vector<std::string_view> binaries;
  std::deque<std::string> mended;
  for (const TwinPart& part : parts) {
    devices.push_back(part.device);
    const std::string& binary = (*part.record).*code;
    mended.push_back(with_log(*row.binaries, binary, part));
    binaries.emplace_back(mended.back().empty() ? binary : mended.back());
  }
  OwnedProgram twin = load_binaries(cl, context, devices, binaries);
  if (twin && !build_all(cl, twin.get(), parts)) return {};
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
