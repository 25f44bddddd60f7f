// The one path from a recipe to its result, for the layer and the command alike: load it if the cache holds it,
// otherwise compile and store it, and tell the journal which it was.
#pragma once

#include "runtime/cache/claim.h"
#include "runtime/compiler_interface/choice.h"
#include "runtime/program/pending_store.h"
#include "runtime/program/twin.h"
#include "runtime/support/system.h"

namespace clkiln {

struct Built : Compiled {
  std::shared_ptr<const Recipe> recipe;
  Devices devices;
  /// `made` was loaded from binaries.
  bool loaded = false;
  /// For each device, if the code is in a program that cannot speak for the application's.
  std::vector<Record> records;
  std::shared_ptr<PendingStore> pending;
  std::vector<std::shared_ptr<LaunchWatch>> watches;
};

class Build {
 public:
  /// With an `obstacle`, the cache is bypassed for that reason.
  Build(Runtime& runtime, Order order, const std::string& obstacle = {});

  /// All of what follows: loads or compiles, and finishes.
  Built run();

  /// False on a bypass.
  bool is_cached() const { return manifest_.has_value(); }
  bool reads_headers() const { return !order_.recipe.files.empty(); }
  /// True on a hit.
  bool load();
  /// Whether `compile` will call IGC, which links loaded objects as well as fresh ones.
  bool uses_igc();
  /// `parts` replace the order's, if there are any.
  void compile(std::vector<cl_program> parts = {});
  /// Keeps the result of `compile` out of the cache.
  void withhold(const std::string& reason);
  bool succeeded() const { return built_.succeeded; }
  Built finish();

 private:
  void describe_order();
  void bypass(const std::string& cause, const std::string& reason);
  bool inputs_are_unchanged() const;
  void store();
  void seek_better(const Entry& entry);
  void notify_debugger();
  void write_report() const;
  void defer(std::vector<Entry> entries);
  std::optional<Entry> look_up(const std::string& key);
  const BackEnd& back_end();
  Compiled run_back_end();
  std::vector<Entry> record_entries() const;
  cl_program result() const { return built_.made ? built_.made.get() : order_.program; }
  const Driver& driver() const { return *order_.devices.at(0).driver; }

  Runtime& runtime_;
  const Stopwatch stopwatch_;
  Order order_;
  Event event_;
  /// Absent on a bypass.
  std::optional<Manifest> manifest_;
  /// For each device.
  Strings keys_;
  Built built_;
  std::optional<BackEnd> back_end_;
  std::optional<Claim> claim_;
};

/// The driver's `binary` for `recipe`, mended where loading it would give another program than the step did.
std::string lasting_binary(std::string binary, const Recipe& recipe, const DriverRow& row);

}  // namespace clkiln
