// The stored result of one step on one device (docs/formats.md).
#pragma once

#include "runtime/cache/folder.h"
#include "runtime/cache/key/key_inputs.h"
#include "runtime/model/answers.h"
#include "runtime/model/driver_file.h"

namespace clkiln {

/// Whether a build may leave this machine.
enum class Sharing : uint8_t {
  allowed,
  /// Its application had remote=off, so it is never uploaded.
  refused,
  /// It is a guess that no application has used. It is neither uploaded nor exported, and has no recipe.
  undecided
};

struct Entry {
  static constexpr std::string_view kind = "ENTR";

  CacheKey key;
  KeyInputs key_inputs;
  std::string application;
  std::string label;
  std::string device;
  Step step = Step::build;
  /// As the compiler got them; the recorded answer about options was given to these.
  std::string options;
  Time created_at{};
  /// Processor time, so that it does not depend on how busy the machine was.
  Duration build_time{};
  ProgramAnswers answers;
  /// What the driver gives for CL_PROGRAM_BINARIES.
  std::string binary;
  /// Where `binary` is not yet machine code: what to load in its place.
  std::string machine_code;
  /// The worker has made `machine_code`, or found that it cannot.
  bool machine_code_is_settled = false;
  /// Those of a link's inputs, which its log may quote.
  std::string input_options;
  /// `binary` has only the code that launches have needed, and lacks what the driver adds when it is asked for one.
  bool lean = false;
  /// The run for which it was built before that asked for it, if any.
  std::string ahead_of;
  Sharing sharing = Sharing::allowed;
  /// The driver has put the text of the source into `binary`, as some do for debug information.
  bool holds_source = false;
  /// In a copy for other machines: the answers that can quote the source, encrypted. See withholding.h.
  std::string withheld;
  /// In such a copy: what can be told of the key's inputs, in order to explain a later miss. See blinding.h.
  KeyInputs blinded_inputs;
  /// The run that compiled it, if that was on this cache.
  std::string made_in;
  /// About how long the driver took for the code that was added for launches.
  Duration launch_code_time{};
  /// The key of its normal form, if it may serve the other builds that have that form.
  CacheKey normal_key;
  /// A later build that comes to this name can take over work of the back end from it.
  CacheKey back_end_key;
  /// The back end's part of the log, where that is known.
  std::string back_end_log;
  /// What the driver has kept for this program in its own cache.
  DriverFiles driver_files;
  CLKILN_FIELDS(key, key_inputs, application, label, device, step, options, created_at, build_time, answers, binary,
                machine_code, machine_code_is_settled, input_options, lean, ahead_of, sharing, holds_source, withheld,
                blinded_inputs, made_in, launch_code_time, normal_key, back_end_key, back_end_log, driver_files)

  bool has_alias(const CacheKey& name) const { return name == normal_key || name == back_end_key; }

  /// Of two entries for one key, the richer leaves less to compile.
  std::pair<bool, size_t> richness() const {
    return {!lean, binary.size() + machine_code.size() + driver_files.size()};
  }
  /// A guess gives way to an application's own entry, which has a recipe and may leave.
  bool makes_needless(const Entry& other) const {
    return sharing != Sharing::undecided && richness() >= other.richness();
  }
};

using Record = std::shared_ptr<const Entry>;

/// The first fields of an Entry.
struct EntryHeading {
  CacheKey key;
  std::string packed_key_inputs;
  std::string application;
  std::string label;
  std::string device;
  Step step = Step::build;
  std::string options;
  Time created_at{};
  /// Negative if the text ended before it.
  Duration build_time{-1};
  CLKILN_FIELDS(key, packed_key_inputs, application, label, device, step, options, created_at, build_time)
};

/// What it takes to build an entry again without its application. It outlives the entry.
struct StoredRecipe {
  static constexpr std::string_view kind = "RECI";

  Recipe recipe;
  KeyInputs key_inputs;
  std::string application;
  Time created_at{};
  /// For the entries that `warm` makes of it.
  Sharing sharing = Sharing::allowed;
  /// Zero if it is not known. In a bundle it includes the code that was added to the entry later.
  Duration build_time{};
  CLKILN_FIELDS(recipe, key_inputs, application, created_at, sharing, build_time)
};

/// Stored under the hash of a binary that an application has asked for.
struct BinaryOrigin {
  static constexpr std::string_view kind = "ORIG";
  CacheKey key;
  CLKILN_FIELDS(key)
};

/// A build that has made no entry. It is kept so that it can be looked into, and never answers a lookup.
struct FailedBuild {
  static constexpr std::string_view kind = "FAIL";

  StoredRecipe stored;
  /// Otherwise the compiler is still at it, or has taken its process down.
  bool has_ended = false;
  std::string log;
  CLKILN_FIELDS(stored, has_ended, log)
};

}  // namespace clkiln
