// A bundle: entries, recipes, plans, headers and descriptions of devices in one archive (docs/formats.md).
#pragma once

#include <functional>

#include "runtime/cache/folder.h"

namespace clkiln {

inline constexpr std::array bundled_parts{Part::entries, Part::recipes, Part::probes, Part::plans, Part::headers};

struct BundleMember {
  Part part;
  CacheKey key;
  std::string bytes;
};

using MemberSink = std::function<void(const BundleMember&)>;

/// `fill` gives each member to the sink that it gets.
void write_bundle(int descriptor, const std::function<void(const MemberSink&)>& fill);
/// Gives `sink` each member, once that is checked. Throws Error, naming the file and the member, for any fault.
void read_bundle(const std::string& path, const MemberSink& sink);
/// Throws Error unless `member` is whole, and is what its name says.
void check_member(const BundleMember& member);

}  // namespace clkiln
