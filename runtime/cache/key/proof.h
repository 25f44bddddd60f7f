// What turns on a row that we have never run: `doctor` has checked this very build of the driver on this machine.
#pragma once

#include "runtime/cache/key/identity.h"
#include "runtime/support/hash.h"
#include "runtime/support/packing.h"
#include "runtime/support/source_digest.h"

namespace clkiln {

struct Proof {
  static constexpr std::string_view kind = "PROF";

  /// What the compiler was seen to read beyond its row. The key holds these too.
  Strings variables;
  Strings files;
  CLKILN_FIELDS(variables, files)

  void add(const Proof& other) {
    variables.insert(variables.end(), other.variables.begin(), other.variables.end());
    files.insert(files.end(), other.files.begin(), other.files.end());
  }
};

/// The name of the proof without which we do not patch the driver of `device` in order to see its own files. Empty if
/// that needs none.
inline std::string proof_for_own_files(const Device& device) {
  const Driver& driver = *device.driver;
  const OwnFiles& rules = driver.row->own_files;
  const bool is_tried =
      matches_any(rules.tried_devices, device.name) && matches_any(rules.tried_versions, driver.version);
  return rules.folder.empty() || is_tried ? "" : digest(std::string(source_digest()) + driver.build + device.identity);
}

}  // namespace clkiln
