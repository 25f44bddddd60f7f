// The code that one step has made for one device (docs/formats.md). It never changes once it is stored, and it does not
// tell who has built it or may share it: a Use does that.
#pragma once

#include "runtime/cache/key/key_inputs.h"
#include "runtime/cache/store/pieces.h"
#include "runtime/model/answers.h"
#include "runtime/model/kernel_family.h"

namespace clkiln {

struct Entry {
  static constexpr std::string_view kind = "ENTR";
  static constexpr uint16_t version = 2;

  CacheKey key;
  KeyInputs key_inputs;
  std::string label;
  std::string device;
  Step step = Step::build;
  /// As the compiler got them; the recorded answer about options was given to these.
  std::string options;
  Time created_at{};
  /// A worker has made it before any application had it.
  bool is_guess = false;
  /// Processor time, so that it does not depend on how busy the machine was.
  Duration build_time{};
  /// Those of a link's inputs, which its log may quote.
  std::string input_options;
  ProgramAnswers answers;
  /// What the driver gives for CL_PROGRAM_BINARIES, less what is kept as pieces.
  std::string binary;
  /// The driver has put the text of the source into `binary`, as some do for debug information.
  bool holds_source = false;

  /// What its pieces are filed under. Entries whose back end has had the same input have the same family.
  CacheKey family;
  /// These take the place of that for the pieces of single kernels.
  KernelFamilies kernel_families;
  /// The key of its normal form, if it may serve the other builds that have that form.
  CacheKey normal_key;
  /// A later build whose front end has the same output finds it under this name.
  CacheKey back_end_key;
  /// The back end's part of the log, where that is known.
  std::string back_end_log;

  /// The run that compiled it, if that was on this cache.
  std::string made_in;
  /// The run for which it was built before that asked for it, if any.
  std::string ahead_of;

  /// In a copy for other machines: the answers that can quote the source, encrypted. See withholding.h.
  std::string withheld;
  /// In such a copy: what can be told of the key's inputs, in order to explain a later miss. See blinding.h.
  KeyInputs blinded_inputs;
  /// In one that is for a remote or came from there, so that a remote is asked only once.
  std::vector<Piece> pieces;

  /// Not stored: where `binary` is not yet machine code, the piece to load in its place.
  std::string machine_code;

  CLKILN_FIELDS(key, key_inputs, label, device, step, options, created_at, is_guess, build_time, input_options, answers,
                binary, holds_source, family, normal_key, back_end_key, back_end_log, made_in, ahead_of, withheld,
                blinded_inputs, pieces, kernel_families)

  const CacheKey& family_of(std::string_view piece) const { return family_of_piece(piece, kernel_families, family); }
  bool has_alias(const CacheKey& name) const { return name == normal_key || name == back_end_key; }
};

using Record = std::shared_ptr<const Entry>;

/// The first fields of an Entry.
struct EntryHeading {
  CacheKey key;
  std::string packed_key_inputs;
  std::string label;
  std::string device;
  Step step = Step::build;
  std::string options;
  Time created_at{};
  bool is_guess = false;
  /// Negative if the text ended before it.
  Duration build_time{-1};
  CLKILN_FIELDS(key, packed_key_inputs, label, device, step, options, created_at, is_guess, build_time)
};

}  // namespace clkiln
