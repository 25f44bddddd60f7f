// The one way in which pieces are found and added.
#pragma once

#include <map>
#include <set>

#include "runtime/cache/journal/journal.h"
#include "runtime/cache/store/entry.h"
#include "runtime/cache/store/uses.h"
#include "runtime/drivers/piece_shelf.h"

namespace clkiln {

struct Runtime;

/// The pieces of one step on one device. It writes nothing before it is settled, and nothing once its use has been
/// cleared.
class Shelf : public PieceShelf {
 public:
  struct Terms {
    /// The user's cache first.
    Strings roots;
    bool lends = true;
    bool stores = false;
    /// Null unless an application may go on adding pieces after the step. It gets their uploads and their events.
    Runtime* runtime = nullptr;
    /// For those events.
    Event event;
  };
  explicit Shelf(Terms terms) : terms_(std::move(terms)), cache_(terms_.roots.at(0)) {}

  /// Until this is called, it has no pieces.
  void open(const Entry& entry);
  /// From now on, it also has those pieces that `entry` carries and that are of the same families.
  void take_from(const Record& entry);
  /// From now on, pieces are written and listed in `use`. A guess has none. With `uploads_each`, even a piece that was
  /// in the cache already has the use uploaded again.
  void settle(const std::optional<Use>& use, bool uploads_each = false);

  std::optional<std::string> find(const std::string& name) override;
  [[nodiscard]] bool note_use(const std::string& name) override;
  void add(const std::string& name, std::string bytes, Duration time) override;
  void note_wait(Duration time) override;

 private:
  /// A piece that the program has needed.
  struct Need {
    Piece piece;
    bool is_in_cache = false;
    bool is_new = false;
  };

  Piece blank_piece(const std::string& name) const;
  std::optional<Piece> carried_piece(const Piece& wanted) const;
  std::optional<Piece> stored_piece(const CacheKey& key) const;
  void record(Need need);
  void write(const Need& need) const;
  void tell_of(const std::string& trouble) const;

  const Terms terms_;
  const CacheFolder cache_;
  // mutex_of_pieces guards the rest.
  CacheKey entry_;
  CacheKey family_;
  KernelFamilies kernel_families_;
  Record carrier_;
  bool is_settled_ = false;
  /// Empty for a guess.
  CacheKey use_;
  bool uploads_new_ = false;
  bool uploads_each_ = false;
  std::set<CacheKey> listed_;
  /// By name, until it is settled.
  std::map<std::string, Need> unwritten_;
};

}  // namespace clkiln
