#include "tools/lib/checks/hindrance.h"

#include <algorithm>

namespace clkiln {

namespace {

constexpr Rights sticky = 01000;
constexpr Rights group_writes = 0020;

bool group_may_change(const FileStatus& status) {
  return (status.rights & group_writes) != 0 && !(status.is_folder && (status.rights & sticky) != 0);
}

}  // namespace

std::string hindrance_in(const CacheFolder& cache) {
  const auto root = status_of(cache.root());
  if (root && !root->is_ours() && (root->rights & group_writes) != 0 && !cache.is_shared())
    return cache.root() + " is shared without the set-group-id bit";
  Strings paths{cache.root()};
  for (const PartRow& row : layout) {
    paths.push_back(cache.path(row.part));
    if (row.sharded) std::ranges::copy(cache.folders_of(row.part), std::back_inserter(paths));
  }
  for (const Part part : {Part::journal, Part::locks}) {
    for (const std::string& name : list_folder(cache.path(part))) paths.push_back(cache.path(part, name));
  }
  const bool is_shared = cache.is_shared();
  for (const std::string& one : paths) {
    const auto status = status_of(one);
    if (status && !may_read_and_write(one)) return one + " cannot be written";
    if (status && is_shared && !group_may_change(*status)) return one + " cannot be changed by the others of its group";
  }
  return {};
}

}  // namespace clkiln
