// The names of Mesa's files do not tell whose they are, and all of a user's programs share their folder. So a file
// counts as a program's only if Mesa has looked for it while it was certainly working for that program.
#pragma once

#include <atomic>
#include <functional>

#include "runtime/drivers/own_files.h"
#include "runtime/drivers/piece_shelf.h"
#include "runtime/support/opencl.h"

namespace clkiln {

/// From now on, the lookups of the driver's libraries that are loaded are seen. Mesa's names for its files overlook
/// some of `compiler_files`, so no file is taken that is older than one of those.
void watch_own_files(const OwnFiles& rules, const Strings& compiler_files = {});
/// `driver`, such that each call which may compile casts doubt on the lookups meanwhile, unless it is in a Call.
Dispatch with_doubt_about_other_calls(const Dispatch& driver);

class ProgramFiles {
 public:
  /// While it lives, this thread is in a call for `files`. That gets the lookups of this thread, and those of the
  /// driver's threads for as long as these have no other work.
  class Call {
   public:
    explicit Call(ProgramFiles& files);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

   private:
    ProgramFiles& files_;
    ProgramFiles* const outer_;
  };

  /// It begins before a kernel is put into its queue, and lives until the queue's thread has started that kernel.
  class Launch {
   public:
    /// `files` is null for a kernel whose files are nobody's.
    explicit Launch(std::shared_ptr<ProgramFiles> files);
    Launch(const Launch&) = delete;
    Launch& operator=(const Launch&) = delete;
    ~Launch();
    void has_joined_queue();
    /// Follows once each launch can call `has_started`, which may have ended its life by then.
    static void end_joining();
    /// Must run on the queue's thread, straight after the kernel's start. It takes the lookups of that thread.
    void has_started();

   private:
    const std::shared_ptr<ProgramFiles> files_;
    uint64_t first_lookup_ = 0;
    uint64_t number_ = 0;
    /// Another launch has joined a queue at the same time, so that the order of the two is not known.
    bool is_crowded_ = false;
  };

  explicit ProgramFiles(std::shared_ptr<PieceShelf> shelf) : shelf_(std::move(shelf)) {}

  bool has_had_lookups() const { return has_had_lookups_; }
  /// `tell` is called at the first launch if the driver has looked for no file by then.
  void expect_lookups(std::function<void()> tell) { tell_of_no_lookups_ = std::move(tell); }

 private:
  friend void watch_own_files(const OwnFiles&, const Strings&);
  static std::optional<std::string> see_open(std::string_view path, bool only_reads);

  const std::shared_ptr<PieceShelf> shelf_;
  std::atomic<bool> has_had_lookups_ = false;
  std::atomic<bool> has_been_launched_ = false;
  std::function<void()> tell_of_no_lookups_;
};

}  // namespace clkiln
