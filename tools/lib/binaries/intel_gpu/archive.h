// The `ar` file in which Intel's GPU driver finds a binary for each of several targets. The driver reads only the
// plainest form of it, in which each binary starts at a multiple of eight bytes.
#pragma once

#include "runtime/model/target.h"
#include "tools/lib/binaries/reader.h"

namespace clkiln::intel {

inline bool is_archive(std::string_view bytes) { return bytes.starts_with("!<arch>\n"); }
/// The name under which the driver looks for this target's binary.
std::string member_name(const Target& target);
std::string write_archive(const BinaryParts& members);
/// The name of each target, and its binary. Throws Error if the archive is damaged.
BinaryParts read_archive(std::string_view bytes);

}  // namespace clkiln::intel
