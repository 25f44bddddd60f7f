// The code of one program's launches, as work that several processes share. Each goes through the same groups of
// launches, and compiles those that it can claim.
#pragma once

#include "runtime/cache/folder.h"
#include "runtime/drivers/pocl/lean_binary.h"

namespace clkiln::pocl {

/// Also returns the code. Throws Error if the driver fails.
DriverFiles compile_onto_shelf(const LeanProgram& program, const Strings& launches, PieceShelf& shelf);

/// How many may compile beside a thread of the application's, if there is work for `most`.
unsigned workers_beside_thread(size_t most);
/// Each group costs a load of the program, so the first are large. The last are small, so that all end together.
std::vector<Strings> groups_of(const Strings& launches, unsigned processes);

struct LaunchQueue {
  LeanProgram program;
  PieceShelf& shelf;
  const CacheFolder& cache;
  /// That of the program's entry.
  CacheKey key;

  /// Compiles `group` unless the shelf has all of it. Returns nothing if another process is at it.
  std::optional<DriverFiles> try_group(const Strings& group) const;
  /// The same, but it waits for another process, for as long as that gets on.
  DriverFiles finish_group(const Strings& group, Duration patience) const;

 private:
  CacheKey name_of_claim(const Strings& group) const;
  DriverFiles compile_if_missing(Strings group) const;
};

}  // namespace clkiln::pocl
