#include "runtime/pipeline/shelf.h"

#include <algorithm>

#include "runtime/drivers/binaries.h"
#include "runtime/pipeline/runtime.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/resources.h"

namespace clkiln {

void Shelf::open(const Entry& entry) {
  const std::lock_guard lock(mutex_of_pieces());
  entry_ = entry.key;
  family_ = entry.family;
  kernel_families_ = entry.kernel_families;
}

void Shelf::take_from(const Record& entry) {
  const std::lock_guard lock(mutex_of_pieces());
  if (!entry->pieces.empty()) carrier_ = entry;
}

void Shelf::settle(const std::optional<Use>& use, bool uploads_each) {
  std::unique_lock lock(mutex_of_pieces());
  if (is_settled_) return;
  is_settled_ = true;
  if (use) {
    use_ = use->name;
    uploads_new_ = use->sharing == Sharing::allowed && terms_.runtime != nullptr;
    uploads_each_ = uploads_new_ && uploads_each;
    for (const UsedPiece& piece : use->pieces) listed_.insert(piece.key);
  }
  std::map<std::string, Need> needs = std::exchange(unwritten_, {});
  lock.unlock();
  for (auto& [name, need] : needs) record(std::move(need));
}

Piece Shelf::blank_piece(const std::string& name) const {
  const std::lock_guard lock(mutex_of_pieces());
  return {family_of_piece(name, kernel_families_, family_), name};
}

std::optional<Piece> Shelf::carried_piece(const Piece& wanted) const {
  const std::string& name = wanted.name;
  std::unique_lock lock(mutex_of_pieces());
  const Record entry = carrier_;
  lock.unlock();
  if (!entry || entry->family_of(name) != wanted.family) return std::nullopt;
  const auto piece = std::ranges::find(entry->pieces, name, &Piece::name);
  if (piece == entry->pieces.end() || !is_whole_file(name, piece->bytes)) return std::nullopt;
  return Piece{wanted.family, name, piece->bytes, piece->time};
}

std::optional<Piece> Shelf::stored_piece(const CacheKey& key) const {
  for (const std::string& root : terms_.lends ? terms_.roots : Strings()) {
    const CacheFolder cache(root);
    if (!cache.distrust().empty()) continue;
    try {
      if (std::optional<Piece> piece = read_piece(cache, key)) return piece;
    } catch (const SystemError&) {
      continue;  // the driver compiles it again
    } catch (const Error& error) {
      tell_of(fmt::format("a piece in {} is damaged: {}", root, error.what()));
      if (terms_.stores && root == cache_.root()) cache_.remove(Part::pieces, key);
    }
  }
  return std::nullopt;
}

std::optional<std::string> Shelf::find(const std::string& name) {
  const Piece wanted = blank_piece(name);
  if (wanted.family.empty()) return std::nullopt;
  std::optional<Piece> piece = stored_piece(wanted.key());
  if (!piece) piece = carried_piece(wanted);
  return piece ? std::optional(std::move(piece->bytes)) : std::nullopt;
}

bool Shelf::note_use(const std::string& name) {
  const Piece wanted = blank_piece(name);
  if (!terms_.stores || wanted.family.empty()) return true;
  const CacheKey key = wanted.key();
  const bool is_in_own_cache = touch(cache_.path(Part::pieces, key));
  {
    const std::lock_guard lock(mutex_of_pieces());
    if (unwritten_.contains(name) || (is_in_own_cache && listed_.contains(key))) return true;
  }
  std::optional<Piece> piece = stored_piece(key);
  const bool is_in_cache = piece.has_value();
  if (!is_in_cache) piece = carried_piece(wanted);
  if (piece) record({.piece = std::move(*piece), .is_in_cache = is_in_cache});
  return piece.has_value();
}

void Shelf::add(const std::string& name, std::string bytes, Duration time) {
  Piece piece = blank_piece(name);
  if (!terms_.stores || piece.family.empty()) return;
  piece.bytes = std::move(bytes);
  if (time > 0s) piece.time = std::chrono::floor<Duration>(time / slowdown());
  record({.piece = std::move(piece), .is_new = true});
}

void Shelf::note_wait(Duration time) {
  if (terms_.runtime == nullptr) return;
  Event event = terms_.event;
  event.time = now() - time;
  event.duration = time;
  event.set_cause(Cause::late_code);
  {
    const std::lock_guard lock(mutex_of_pieces());
    event.key = entry_;
  }
  terms_.runtime->note(event);
}

void Shelf::record(Need need) {
  const CacheKey key = need.piece.key();
  std::unique_lock lock(mutex_of_pieces());
  if (!is_settled_) {
    const std::string name = need.piece.name;
    if (!unwritten_.contains(name)) unwritten_[name] = std::move(need);
    return;
  }
  const bool was_listed = !listed_.insert(key).second;
  lock.unlock();
  try {
    if (!was_listed || !need.is_in_cache) write(need);
  } catch (const Error& error) {
    tell_of(fmt::format("code that the driver made after the build is not stored: {}", error.what()));
  }
}

void Shelf::write(const Need& need) const {
  const File use = use_.empty() ? File() : File::open(cache_.path(Part::uses, use_), Access::append);
  if (!use_.empty() && !use) return;
  if (!need.is_in_cache) write_piece(cache_, need.piece);
  if (use) cache_.append(use, seal(UsedPiece::of(need.piece)));
  if (uploads_each_ || (uploads_new_ && need.is_new)) terms_.runtime->spool.add_upload(use_, {.awaits_more = true});
}

void Shelf::tell_of(const std::string& trouble) const {
  if (terms_.runtime == nullptr) return;
  Event event = terms_.event;
  event.time = now();
  event.add_error(trouble);
  terms_.runtime->note(event);
}

}  // namespace clkiln
