// Splitting a bundle's recipes among machines that do not talk to each other.
#pragma once

#include <map>

#include "runtime/cache/store/uses.h"

namespace clkiln {

struct Shard {
  /// From zero.
  size_t index = 0;
  size_t count = 1;
  bool operator==(const Shard&) const = default;
};

/// `I/N`, or `auto` for what the variables of Slurm or GitLab say. Throws Error.
Shard parse_shard(const std::string& text, const Strings& variables);

/// It keeps only a few numbers of each recipe. The split depends on the recipes alone, and not on their order.
class Sharding {
 public:
  void add(const CacheKey& key, const StoredRecipe& stored);
  /// For a recipe that records no time of its own.
  void add_time(const CacheKey& key, Duration time);

  struct Share {
    /// Sorted marks of keys.
    std::vector<uint64_t> keys;
    Duration time{};
    Duration time_of_all{};
    bool holds(const CacheKey& key) const;
  };
  Share share_of(const Shard& shard) const;

 private:
  struct Item {
    uint64_t key = 0;
    uint64_t name = 0;
    Duration time{};
    bool has_recorded_time = false;
  };
  /// What stands for the recipe called `name`, and for all that must be built beside it.
  uint64_t group_of(uint64_t name) const;
  void tie_together(uint64_t name, uint64_t other);

  std::vector<Item> items_;
  std::map<uint64_t, Duration> times_;
  /// Each leads to a lower name of its group.
  std::map<uint64_t, uint64_t> ties_;
};

}  // namespace clkiln
