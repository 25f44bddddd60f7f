// What comes out of a build.
#pragma once

#include "runtime/cache/journal/journal.h"
#include "runtime/cache/store/entry.h"
#include "runtime/cache/store/lazy_binary.h"
#include "runtime/compiler_interface/callback_state.h"

namespace clkiln {

class LateCode;

struct BuildResult {
  /// As it was built, with its digest if it could be cached.
  Recipe recipe;
  Devices devices;
  cl_int code = CL_SUCCESS;
  /// A driver that reports through the callback returns CL_SUCCESS for a failed build too.
  bool succeeded = false;
  /// For each device, what this step added to the log.
  Strings logs;

  /// What a link was made from, if nobody else holds that. NVIDIA's driver may read it again.
  std::vector<OwnedProgram> inputs;
  /// The program that holds the code, unless that is the request's own.
  OwnedProgram made;
  /// `made` was loaded from binaries.
  bool loaded = false;
  /// For each device, the binary and the driver's answers: if `made` cannot speak for the step, or they were asked for.
  std::vector<Record> records;
  /// For each device that has an entry: the driver's binary, or null if that is what the entry holds.
  std::vector<std::shared_ptr<LazyBinary>> full_binaries;
  /// Storing has asked `made` for a lean binary, after which the driver treats it as a program that was loaded.
  bool has_given_lean_binary = false;
  /// The back end's work came from an earlier entry.
  bool was_cut_off = false;
  /// It failed because a vendor's compiler ended its helper, or hung.
  bool compiler_has_crashed = false;
  /// Null after trouble of ours.
  std::shared_ptr<LateCode> late_code;
  /// Under which it is on record, if it is.
  CacheKey key;
  /// It is a guess that has made an entry, or the first use of one that was made for this run.
  bool is_built_ahead = false;
  /// What compiling has taken, in this process and in its helpers.
  Duration processor_time{};

  CallbackState callback;
  /// The driver turned the call down, and the program answers as it did before.
  bool refused = false;
  /// The step failed, and the program still reports the options of the one before.
  bool kept_options = false;
  /// Why the code may not be that of the recipe's key, if it may not.
  std::string why_inexact;
  /// How it was obtained, as the journal has it.
  Event event;
};

}  // namespace clkiln
