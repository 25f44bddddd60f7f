// Mesa keeps compiled code in files whose names do not tell whose they are, in a folder that all of a user's programs
// share. So we watch which of them it looks for while it works for one program, and answer from that program's entry.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "runtime/drivers/driver_inputs.h"
#include "runtime/model/driver_file.h"

namespace clkiln {

/// The folder in which a driver with these variables keeps its files.
std::string folder_of_own_files(const OwnFiles& rules, const Strings& variables);
/// What to add to `variables` so that a driver keeps one file for each item. Nothing where the user has chosen a
/// layout, or where a database is in use, since that may be warm.
Strings variables_for_own_files(const OwnFiles& rules, const Strings& variables);
/// Of the libraries that are loaded, those that open such files.
Strings libraries_with_own_files(const OwnFiles& rules);
/// From now on, the driver's lookups are seen.
void watch_own_files(const OwnFiles& rules);

/// For a worker, whose driver has an empty folder of its own. While this lives, the driver in `library`, which has not
/// started yet, also finds the files of `folder`.
class BorrowedFiles {
 public:
  BorrowedFiles(const OwnFiles& rules, const std::string& library, const std::string& folder);
  BorrowedFiles(const BorrowedFiles&) = delete;
  BorrowedFiles& operator=(const BorrowedFiles&) = delete;
  ~BorrowedFiles();
};

class ProgramFiles {
 public:
  /// While it lives, this thread is in a call for `files`, which may be null. It gets the lookups of this thread, and
  /// those of the driver's threads for as long as these have no other work.
  class Call {
   public:
    explicit Call(ProgramFiles* files);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

   private:
    ProgramFiles* const files_;
    const Call* const outer_;
    friend ProgramFiles;
  };

  /// It begins before a kernel is put into its queue, and lives until the queue's thread has started that kernel.
  class Launch {
   public:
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
    std::shared_ptr<ProgramFiles> files_;
    uint64_t first_lookup_ = 0;
    uint64_t number_ = 0;
    /// Another launch has joined a queue at the same time, so that the order of the two is not known.
    bool is_crowded_ = false;
  };

  struct News {
    DriverFiles files;
    /// About how long the driver has compiled for those of them that launches needed.
    Duration launch_time{};
  };

  ProgramFiles() = default;
  ProgramFiles(const ProgramFiles&) = delete;
  ProgramFiles& operator=(const ProgramFiles&) = delete;
  ~ProgramFiles();

  /// While this object lives, the driver finds these. It takes only those that fit, as their names are hashes.
  void offer(const std::shared_ptr<const DriverFiles>& files);
  /// `take_news` is to leave these out.
  void count_as_taken(const DriverFiles& files);
  /// The files that the driver has looked for and that are there now, unless an earlier call has given them.
  News take_news();
  /// The same, but it waits for a while for those that the driver's own thread has yet to write.
  DriverFiles take_until_complete(Duration patience);
  /// Whether the driver has looked for one that has not been taken.
  bool awaits_any() const;
  bool has_been_launched() const;
  bool has_had_lookups() const;

  /// For a fork.
  static std::mutex& mutex();

 private:
  struct Lookup {
    std::string path;
    Time time{};
    bool is_for_launch = false;
    bool is_taken = false;
  };
  friend void watch_own_files(const OwnFiles&);
  static std::optional<std::string> see_open(std::string_view path, bool only_reads);

  std::vector<std::shared_ptr<const DriverFiles>> offers_;
  /// By name.
  std::map<std::string, Lookup> lookups_;
  bool has_been_launched_ = false;
  bool has_had_lookups_ = false;
};

}  // namespace clkiln
