// The steps that a program has been through. Two things depend on them.
//
// An entry comes only from a program with no history, since a driver may answer a rebuild with old code. So a rebuild
// is cached only where a new program would answer it in the same way, and it is then carried out on a new twin.
//
// Any other step goes to the real program, which must first catch up on the steps that it has not seen.
#pragma once

#include "runtime/build/runtime.h"

namespace clkiln {

class ProgramHistory {
 public:
  using Shared = std::shared_ptr<const OwnedProgram>;

  bool is_empty() const { return !last_.recipe && !tangled_; }
  /// Whether the driver would report success for `request`, and do nothing.
  bool ignores(const BuildRequest& request) const;
  /// Whether a new program can stand in for this one in `request`, provided that it succeeds.
  bool allows_twin(const BuildRequest& request) const;

  /// `recipe` is that of `result`.
  void add(const BuildResult& result, std::shared_ptr<const Recipe> recipe);
  /// The program has been through something that no twin can stand in for.
  void tangle() { tangled_ = true; }

  /// Gives the real program the steps that it has not seen. False if their code may differ from that of their twins.
  bool catch_up(Runtime& runtime, cl_context context, cl_program handle);
  /// The real program, where the application's handle is that of a link that was loaded. Otherwise null.
  const Shared& relinked() const { return relinked_; }

 private:
  struct Taken {
    std::shared_ptr<const Recipe> recipe;
    Devices devices;
    bool succeeded = false;
  };

  Taken last_;
  Devices built_for_;
  std::vector<Taken> owed_;
  bool tangled_ = false;
  bool caught_up_exactly_ = true;
  Shared relinked_;
};

}  // namespace clkiln
