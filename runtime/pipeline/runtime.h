// What all builds in a process share.
#pragma once

#include "runtime/cache/build_cache.h"
#include "runtime/cache/key/layers_below.h"
#include "runtime/compiler_interface/choice.h"
#include "runtime/jobs/side_builds.h"
#include "runtime/jobs/trail.h"
#include "runtime/pipeline/debug_support.h"
#include "runtime/support/rules.h"

namespace clkiln {

/// What the kinds of LateCode keep from one step to the next.
struct DriverMemory;
std::shared_ptr<DriverMemory> new_driver_memory();

struct Runtime {
  /// A worker gives the destination of its job, which then counts instead of that of the settings.
  Runtime(const Dispatch& driver, Settings chosen, const std::optional<Destination>& of_job = std::nullopt);

  /// Adds `event` to the journal and the log, and wakes the finisher if the cache needs upkeep.
  void note(const Event& event) noexcept;
  /// Counts and explains trouble of ours, after which the driver gets the plain call. `step` is that of a build.
  void note_trouble(const std::exception& trouble, std::optional<Step> step = std::nullopt) noexcept;

  const Dispatch& cl;
  const Settings settings;
  const Owner owner = owner_of_this_process(settings);
  Identities identities;
  BuildCache cache;
  const Spool spool;
  Trail trail;
  BackEnds back_ends;
  /// Null unless whoever has made this runtime has given it one.
  std::unique_ptr<DebugSupport> debugger;
  /// The latest for each entry. They outlive their programs, as launches can. mutex_of_pieces guards them.
  std::map<CacheKey, std::shared_ptr<PieceShelf>> shelves;
  const std::shared_ptr<DriverMemory> driver_memory = new_driver_memory();
  /// Otherwise a launch's files could be taken for those of a build.
  bool sees_all_launches = true;
  SideBuilds side_builds;
  const Time began_at = now();
  /// None in our own programs.
  LayersBelow layers_below;
  /// An extension function that we do not know, and in whose calls we cannot look for programs. It is never freed.
  std::atomic<const std::string*> unknown_function = nullptr;
};

/// Makes `event` that of a step which trouble of ours has left to the driver.
void explain_trouble(const std::exception& trouble, Event& event);

}  // namespace clkiln
