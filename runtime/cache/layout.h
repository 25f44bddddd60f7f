// The one place that names what is in a cache's folder (docs/formats.md).
#pragma once

#include <algorithm>
#include <array>

#include "runtime/support/text.h"

namespace clkiln {

enum class Part {
  entries,
  pieces,
  uses,
  recipes,
  aliases,
  starts,
  spool,
  uploads,
  headers,
  plans,
  leads,
  runs,
  sources,
  failures,
  origins,
  profiles,
  history,
  drivers,
  probes,
  warmed,
  proofs,
  journal,
  claims,
  locks,
  loaders,
  tmp,
  gauge,
  zero
};

struct PartRow {
  /// What becomes of its files when the folder is too large.
  enum class Room {
    /// They take all that the others leave.
    rest,
    /// The most recently used stay, within a tenth of the limit.
    share,
    /// They are small, and stay.
    fixed
  };

  Part part;
  std::string_view name;
  /// Shell patterns for the names of our files in it, since cache_dir may point at a folder that holds more. `KEY`
  /// stands for a key, and `HASH` for 16 hexadecimal digits. Empty if the part is itself a file.
  std::string_view files;
  Room room;
  /// `clkiln clear` empties it.
  bool cleared = false;
  /// Its very many files are spread over 256 folders.
  bool sharded = false;
  /// Unless zero, a file that is older is a leftover.
  Duration lifetime{};
};

inline constexpr auto layout = [] {
  using enum PartRow::Room;
  using std::chrono::days;
  return std::array{
      PartRow{Part::entries, "entries", "KEY", rest, true, true},
      PartRow{Part::pieces, "pieces", "KEY", rest, true, true},
      PartRow{Part::uses, "uses", "KEY", rest, true, true},
      PartRow{Part::recipes, "recipes", "KEY", rest, true, true},
      PartRow{Part::aliases, "aliases", "KEY", share, true, true},
      PartRow{Part::starts, "starts", "KEY", share, true},
      PartRow{Part::spool, "spool", "KEY", rest, true, false, days(7)},
      PartRow{Part::uploads, "uploads", "KEY", rest, true, false, days(7)},
      PartRow{Part::headers, "headers", "KEY", share, true, true},
      PartRow{Part::plans, "plans", "KEY", share, true},
      PartRow{Part::leads, "leads", "KEY", share, true},
      PartRow{Part::runs, "runs", "KEY", fixed, true, false, days(1)},
      PartRow{Part::sources, "sources", "*-HASH.cl *-HASH.*.elf", share, true},
      PartRow{Part::failures, "failures", "KEY", share, true, false, days(30)},
      PartRow{Part::origins, "origins", "KEY", share, true},
      PartRow{Part::profiles, "profiles", "KEY", share, true},
      PartRow{Part::history, "history", "[0-9a-f][0-9a-f][0-9a-f]", share, true},
      PartRow{Part::drivers, "drivers", "KEY", share, false, false, days(30)},
      PartRow{Part::probes, "probes", "KEY", share, true, false, days(365)},
      PartRow{Part::warmed, "warmed", "KEY", share, true},
      PartRow{Part::proofs, "proofs", "KEY", fixed},
      PartRow{Part::journal, "journal", "*.open *.closed merged", fixed},
      PartRow{Part::claims, "claims", "KEY", fixed, false, false, 1min},
      PartRow{Part::locks, "locks", "finisher-*-HASH builds-HASH", fixed, false, false, days(30)},
      PartRow{Part::loaders, "loaders", "HASH", fixed},
      PartRow{Part::tmp, "tmp", ".clkiln-*", fixed, true, false, 1min},
      PartRow{Part::gauge, "clkiln-gauge", "", fixed},
      PartRow{Part::zero, "zero", "", fixed},
  };
}();

constexpr const PartRow& row_of(Part part) { return layout.at(static_cast<size_t>(part)); }
constexpr std::string_view name_of(Part part) { return row_of(part).name; }

static_assert(std::ranges::all_of(layout, [](const PartRow& row) { return &row_of(row.part) == &row; }));

}  // namespace clkiln
