#pragma once

#include <algorithm>

#include "runtime/support/packing.h"

namespace clkiln {

/// Where a driver compiles each kernel by itself, what that kernel's pieces are filed under.
struct KernelFamily {
  std::string kernel;
  /// A digest of all that the driver compiles it from.
  std::string family;
  CLKILN_FIELDS(kernel, family)
};

using KernelFamilies = std::vector<KernelFamily>;

/// The name of such a piece starts with its kernel's, between slashes. It is `otherwise` for any other piece.
inline const std::string& family_of_piece(std::string_view name, const KernelFamilies& families,
                                          const std::string& otherwise) {
  const std::string_view kernel = name.starts_with('/') ? name.substr(1, name.find('/', 1) - 1) : "";
  const auto found = std::ranges::find(families, kernel, &KernelFamily::kernel);
  return found != families.end() ? found->family : otherwise;
}

}  // namespace clkiln
