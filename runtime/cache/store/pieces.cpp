#include "runtime/cache/store/pieces.h"

#include "runtime/drivers/binaries.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"

namespace clkiln {

CacheKey Piece::key() const { return digest(fmt::format("piece {} {}", family, name)); }

Piece open_piece(std::string_view sealed, const CacheKey& key) {
  auto piece = unseal<Piece>(sealed);
  if (piece.key() != key) fail("it belongs to another key");
  check_driver_file(piece.name, piece.bytes);
  return piece;
}

std::optional<Piece> read_piece(const CacheFolder& cache, const CacheKey& key) {
  const File file = File::open_if_present(cache.path(Part::pieces, key));
  if (!file) return std::nullopt;
  return open_piece(file.read_all(max_unpacked_size + envelope_header_size), key);
}

void write_piece(const CacheFolder& cache, const Piece& piece) { cache.write(Part::pieces, piece.key(), seal(piece)); }

}  // namespace clkiln
