// A bundle: entries, pieces, uses, recipes, plans, headers and descriptions of devices in one archive
// (docs/formats.md).
#pragma once

#include <functional>

#include "runtime/cache/folder.h"
#include "tools/lib/transfer/keys.h"

namespace clkiln {

inline constexpr std::array bundled_parts{Part::entries, Part::pieces, Part::uses,    Part::recipes,
                                          Part::probes,  Part::plans,  Part::headers, Part::starts};

struct BundleMember {
  Part part;
  CacheKey key;
  std::string bytes;
  /// Zero in a bundle of version 1.
  Time used_at{};
  /// That of `bytes`, in a member that was read.
  std::string digest;
};

using MemberSink = std::function<void(const BundleMember&)>;

/// `fill` gives each member to the sink that it gets. The bundle is signed if `keys` can sign.
void write_bundle(int descriptor, const std::function<void(const MemberSink&)>& fill, const KeyRing& keys = {"", {}});
/// Gives `sink` each member, once that is checked, but before the checksum and the signature are. Throws Error, naming
/// the file and the member, for any fault.
void read_bundle(const std::string& path, const MemberSink& sink);
/// The same, from the start of an open file. With `trusted`, one of its keys must have signed.
void read_bundle(const File& opened, const std::string& path, const MemberSink& sink, const KeyRing* trusted);
/// Throws Error unless `member` is whole, and is what its name says.
void check_member(const BundleMember& member);

}  // namespace clkiln
