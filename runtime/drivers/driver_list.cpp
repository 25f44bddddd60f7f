#include "runtime/drivers/driver_list.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "runtime/drivers/nvidia/compiler.h"
#include "runtime/support/os/libraries.h"

namespace clkiln {

// A new driver is added here. Where two rows fit, the first wins.
extern const DriverRow early_pocl_row, pocl_row, early_rusticl_row, middle_rusticl_row, rusticl_row,
    early_intel_gpu_row, intel_gpu_row, intel_level_zero_row, intel_cpu_row, nvidia_row, amd_row, clvk_row, mali_row,
    adreno_row, powervr_row;
constexpr std::array all_rows{&early_pocl_row,    &pocl_row,
                              &early_rusticl_row, &middle_rusticl_row,
                              &rusticl_row,       &early_intel_gpu_row,
                              &intel_gpu_row,     &intel_level_zero_row,
                              &intel_cpu_row,     &nvidia_row,
                              &amd_row,           &clvk_row,
                              &mali_row,          &adreno_row,
                              &powervr_row};

std::span<const DriverRow* const> driver_rows() { return all_rows; }

static DriverVersion version_in(const std::string& version) {
  char* rest = nullptr;
  const unsigned first = std::strtoul(version.c_str(), &rest, 10);
  const unsigned second = *rest == '.' ? std::strtoul(rest + 1, nullptr, 10) : 0;
  return {first, second};
}

const DriverRow* find_driver_row(std::string_view library, const std::optional<std::string>& version) {
  const std::string library_name = original_library_name(library);
  const auto* row = std::ranges::find_if(all_rows, [&](const DriverRow* r) {
    return matches_any(r->library, library_name) &&
           (r->is_for_newest_version() || (version && version_in(*version) < r->below_version));
  });
  return row == all_rows.end() ? nullptr : *row;
}

const DriverRow& row_of_back_end(const Target& target) {
  return nvidia::is_name_of_target(target.name) ? nvidia_row : intel_gpu_row;
}

const VendorCompiler* back_end_insisted_on(CompilerChoice setting) {
  for (const DriverRow* row : all_rows) {
    if (row->back_end != nullptr && row->back_end->choice == setting) return row->back_end;
  }
  return nullptr;
}

const DriverRow& unknown_driver_row() {
  static constexpr DriverRow any{
      .name = "unknown", .library = {"*"}, .compiler = {.linked = {"libLLVM*", "libclang*"}}};
  static constexpr DriverRow unknown = cautious(any);
  return unknown;
}

}  // namespace clkiln
