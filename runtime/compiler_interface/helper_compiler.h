// The back end that hands a step to a vendor's compiler, which runs in a helper.
#pragma once

#include "runtime/compiler_interface/compiler_interface.h"
#include "runtime/support/helper_pool.h"
#include "runtime/support/settings.h"

namespace clkiln {

struct CompileRequest {
  Target target;
  Recipe recipe;
  /// For a link, the binary of each input.
  Strings objects;
  /// Whose descriptors an include folder under /proc/self means.
  int32_t process = 0;
  /// See BuildRequest. With it, the helper looks in these caches for the back end's work.
  std::string back_end_inputs;
  Strings caches;
  CLKILN_FIELDS(target, recipe, objects, process, back_end_inputs, caches)
};

struct CompileReply {
  /// As the driver would give it. Empty if the step failed.
  std::string binary;
  std::string log;
  /// Why the compiler could not be asked at all, if it could not.
  std::string trouble;
  Duration processor_time{};
  /// As an entry has them.
  CacheKey back_end_key;
  std::string back_end_log;
  std::string machine_code;

  bool was_cut_off = false;
  /// Not sent: the compiler has crashed or hung.
  bool has_crashed = false;
  CLKILN_FIELDS(binary, log, trouble, processor_time, back_end_key, back_end_log, machine_code, was_cut_off)
};

/// The helper's last words, if it was the compiler that ended it.
inline constexpr std::string_view compiler_crash_words = "the compiler failed on this program";

class HelperCompiler : public CompilerInterface {
 public:
  using Translate = CompileReply(const CompileRequest& request);

  HelperCompiler(const Dispatch& cl, const Settings& settings) : cl_(cl), settings_(settings) {}
  BuildResult compile(const BuildRequest& request) override;
  /// For a worker with one thread: it compiles by itself all that one process can.
  void compile_here(Translate* translate) { here_ = translate; }

 private:
  CompileReply translate(const BuildRequest& request, size_t device);
  CompileReply send(const CompileRequest& question);
  BuildResult load(const BuildRequest& request, std::vector<CompileReply> replies) const;

  const Dispatch& cl_;
  const Settings& settings_;
  HelperPool helpers_;
  Translate* here_ = nullptr;
};

/// A step that the driver has not seen, and that failed with `log`.
BuildResult failed_step(const Dispatch& cl, const BuildRequest& request, const std::string& log);

}  // namespace clkiln
