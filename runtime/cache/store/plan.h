// Plans: what one run built, in order. On a miss, a plan that holds the missing program tells what may come next.
#pragma once

#include <map>
#include <set>

#include "runtime/cache/store/uses.h"

namespace clkiln {

/// Tells a program by its step and source alone, so it is the same on any driver, with any options and headers. A link
/// has none.
std::string program_identity(const KeyInputs& key_inputs);
/// Tells a program by its application and its label, so it lasts through an edit. Several programs may have the same.
/// Empty if it has no label.
std::string lasting_identity(const std::string& application, const std::string& label);

struct PlanStep {
  CacheKey key;
  std::string identity;
  Recipe recipe;
  /// What the driver compiled when kernels were launched, in its own words.
  Strings launch_shapes;
  /// The application asked for the binary.
  bool wants_binary = false;
  /// Zero if it is not known.
  Duration build_time{};
  CLKILN_FIELDS(key, identity, recipe, launch_shapes, wants_binary, build_time)
};

struct Plan {
  static constexpr std::string_view kind = "PLAN";
  /// Version 1 has a copy of the sources in each recipe. From version 2 on they follow the steps, each once.
  static constexpr uint16_t version = 2;
  Owner owner;
  /// Recipes with equal sources share them.
  std::vector<PlanStep> steps;
  /// Not if its application had remote=off.
  bool may_be_uploaded = false;

  void fields(Packer& packer) const;
  void fields(Unpacker& unpacker);
};

/// Keeps one copy of each source.
class SourceTable {
 public:
  /// Gives `recipe` and its inputs the table's copies. Returns the size of those that are new.
  size_t share(Recipe& recipe);
  /// Adds `sources` if they are new.
  size_t index_of(const SharedStrings& sources);
  const std::vector<SharedStrings>& all() const { return all_; }

 private:
  std::vector<SharedStrings> all_;
  std::multimap<uint64_t, size_t> indices_by_checksum_;
  /// Spares the checksum for a copy that came from here.
  std::map<const Strings*, size_t> indices_by_address_;
};

/// No plan has more.
inline constexpr size_t most_plan_steps = 2000;

/// The name of the plan of a run that used these entries. Threads may build in another order each time.
CacheKey plan_name(const Owner& owner, Strings keys);
/// Both identities of each of its programs.
std::set<std::string> identities_in(const Plan& plan);
/// Also leaves a lead to it under each of those.
void write_plan(const CacheFolder& cache, const CacheKey& name, const Plan& plan);
/// The latest few that hold a program of this identity, the newest first. It leaves out those that are damaged or gone.
std::vector<Plan> plans_with(const CacheFolder& cache, const std::string& identity);

// A remote knows a run by its first step. It has the keys alone for a machine with the same driver, and with
// share_sources the whole plan for any other.
CacheKey remote_name_of_keys(const CacheKey& first_key);
CacheKey remote_name_of_plan(const std::string& first_identity);

}  // namespace clkiln
