#include "runtime/support/envelope.h"

#include <zstd.h>

#include <array>
#include <bit>
#include <cstring>
#include <memory>

#include "runtime/support/hash.h"

namespace clkiln {
namespace {

// Below this size, unpacking would cost a hit more than the saved space is worth.
constexpr size_t compress_from = 256 << 10;

struct Header {
  std::array<char, 4> magic;
  std::array<char, 4> kind;
  uint64_t checksum;  // of everything after it
  uint16_t version;
  uint16_t compressed;
  uint32_t stored_size;
  uint64_t unpacked_size;
};
static_assert(sizeof(Header) == envelope_header_size && std::endian::native == std::endian::little);
constexpr size_t checked_from = offsetof(Header, version);

Header header_of(std::string_view sealed) {
  Header header{};
  if (sealed.size() < sizeof header) fail("it is cut short");
  std::memcpy(&header, sealed.data(), sizeof header);
  return header;
}

}  // namespace

std::string seal(std::string_view kind, std::string_view payload, uint16_t version) {
  if (payload.size() > max_unpacked_size) fail("it is over the limit of 1 GiB for an entry");
  const bool compressed = payload.size() >= compress_from;
  std::string sealed(sizeof(Header), '\0');
  if (compressed) {
    const size_t room = ZSTD_compressBound(payload.size());
    sealed.resize(sizeof(Header) + room);
    const size_t size = ZSTD_compress(&sealed[sizeof(Header)], room, payload.data(), payload.size(), 1);
    if (ZSTD_isError(size) != 0) fail("compression failed: {}", ZSTD_getErrorName(size));
    sealed.resize(sizeof(Header) + size);
  } else {
    sealed += payload;
  }
  Header header{{},
                {},
                0,
                version,
                static_cast<uint16_t>(compressed),
                static_cast<uint32_t>(sealed.size() - sizeof header),
                payload.size()};
  envelope_magic.copy(header.magic.data(), 4);
  kind.copy(header.kind.data(), 4);
  std::memcpy(sealed.data(), &header, sizeof header);
  header.checksum = checksum(std::string_view(sealed).substr(checked_from));
  std::memcpy(sealed.data(), &header, sizeof header);
  return sealed;
}

std::string unseal(std::string_view kind, std::string_view sealed, uint16_t newest_version) {
  std::string room;
  return std::string(unseal(kind, sealed, room, newest_version));
}

std::string_view unseal(std::string_view kind, std::string_view sealed, std::string& room, uint16_t newest_version) {
  const Header header = header_of(sealed);
  if (!sealed.starts_with(envelope_magic) || sealed.substr(4, 4) != kind) fail("it is not a file of this kind");
  const std::string_view stored = sealed.substr(sizeof header);
  if (stored.size() < header.stored_size) fail("it is cut short");
  if (header.checksum != checksum(sealed.substr(checked_from))) fail("its checksum is wrong");
  if (header.version > newest_version)
    throw NewerFormat(fmt::format("its format version {} needs a newer clkiln", header.version));
  if (header.unpacked_size > max_unpacked_size) fail("it is over the limit of 1 GiB for an entry");
  if (header.compressed == 0) return stored;
  room.resize(header.unpacked_size);
  if (ZSTD_decompress(room.data(), room.size(), stored.data(), stored.size()) != room.size())
    fail("it does not decompress");
  return room;
}

std::string start_of_payload(std::string_view kind, uint16_t version, const File& file) {
  constexpr size_t wanted = 16 << 10;
  const std::string start = file.read_at(0, wanted);
  const Header header = header_of(start);
  if (header.version != version) fail("it has the format version {}", header.version);
  if (start.size() < wanted) return unseal(kind, start, version);
  if (!start.starts_with(envelope_magic) || start.substr(4, 4) != kind) fail("it is not a file of this kind");
  if (file.status().size != sealed_size(start)) fail("it is cut short");
  if (header.compressed == 0) return start.substr(sizeof header);
  const std::string first_block = file.read_at(sizeof header, ZSTD_DStreamInSize() + 32);
  const std::unique_ptr<ZSTD_DStream, size_t (*)(ZSTD_DStream*)> stream(ZSTD_createDStream(), ZSTD_freeDStream);
  if (!stream) throw std::bad_alloc();
  std::string payload(wanted, '\0');
  ZSTD_inBuffer input{first_block.data(), first_block.size(), 0};
  ZSTD_outBuffer output{payload.data(), payload.size(), 0};
  if (ZSTD_isError(ZSTD_decompressStream(stream.get(), &output, &input)) != 0) fail("it does not decompress");
  payload.resize(output.pos);
  return payload;
}

uint16_t sealed_version(std::string_view sealed) { return header_of(sealed).version; }

uint64_t sealed_size(std::string_view start) { return sizeof(Header) + header_of(start).stored_size; }

Strings unseal_all(std::string_view kind, std::string_view bytes) {
  Strings payloads;
  const std::string start = std::string(envelope_magic).append(kind);
  for (size_t at = 0; (at = bytes.find(start, at)) != std::string_view::npos;) {
    try {
      const size_t size = sealed_size(bytes.substr(at));
      payloads.push_back(unseal(kind, bytes.substr(at, size)));
      at += size;
    } catch (const Error&) {
      ++at;  // a writer was killed, and the next record follows its torn one
    }
  }
  return payloads;
}

}  // namespace clkiln
