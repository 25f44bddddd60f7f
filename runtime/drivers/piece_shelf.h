// PoCL and Mesa compile again after the build, and keep that code as files in caches of their own. We see each such
// file that a driver looks for. If the program's shelf has it, the driver gets that. If not, the file goes onto the
// shelf as soon as the driver has written it.
#pragma once

#include <memory>
#include <optional>

#include "runtime/support/os/fork_safety.h"
#include "runtime/support/text.h"

namespace clkiln {

/// The pieces that one program may use, by the driver's names for them. Any thread may call it.
class PieceShelf {
 public:
  virtual ~PieceShelf() = default;

  /// Nothing unless there is a whole one.
  virtual std::optional<std::string> find(const std::string& name) = 0;
  /// The program has needed this piece. Returns false if the shelf lacks it and would take it.
  [[nodiscard]] virtual bool note_use(const std::string& name) = 0;
  /// The program has needed this new piece, and the driver took `time` for it.
  virtual void add(const std::string& name, std::string bytes, Duration time) = 0;
  /// The application has waited for so long while the driver made a piece of its own accord.
  virtual void note_wait(Duration /*time*/) {}
};

/// A file that a driver has looked for.
struct Lookup {
  /// That of the piece.
  std::string name;
  std::string path;
  /// Absent if a compile of it would be part of the build's own time.
  std::optional<Time> time;
  /// An older file may be that of another compiler.
  Time stale_before;
};

/// Nothing if the file is missing or damaged.
std::optional<std::string> whole_file(const std::string& name, const std::string& path);
/// The file is certainly one of the program whose shelf this is. Unless the shelf has it, it goes there now or once it
/// is written.
void take_file(const std::shared_ptr<PieceShelf>& shelf, const Lookup& lookup);
/// Lets us see the files that `library` writes.
void watch_new_files(const std::string& library);
/// For a driver that writes on a thread of its own.
void wait_for_files(const PieceShelf& shelf, Duration patience);

/// Guards all shelves, and all that is known of lookups.
Mutex& mutex_of_pieces();

}  // namespace clkiln
