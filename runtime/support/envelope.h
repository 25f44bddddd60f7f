// The frame around each stored record: its kind, format version, sizes and checksum (docs/formats.md).
#pragma once

#include <optional>

#include "runtime/support/os/files.h"
#include "runtime/support/packing.h"

namespace clkiln {

inline constexpr uint64_t max_unpacked_size = uint64_t{1} << 30;
inline constexpr size_t envelope_header_size = 32;
inline constexpr std::string_view envelope_magic = "KILN";

/// `kind` is four letters. Each kind counts its own versions.
std::string seal(std::string_view kind, std::string_view payload, uint16_t version = 1);
/// The payload. Throws Error, saying what is wrong, if `sealed` is damaged, of another kind or of a newer version.
std::string unseal(std::string_view kind, std::string_view sealed, uint16_t newest_version = 1);
/// The same without a copy: a view of `sealed`, or of `room` if it had to be decompressed.
std::string_view unseal(std::string_view kind, std::string_view sealed, std::string& room, uint16_t newest_version = 1);
uint16_t sealed_version(std::string_view sealed);
/// The size of the whole envelope that starts with the header `start`.
uint64_t sealed_size(std::string_view start);
/// The payloads of envelopes that were appended to one file. Damaged ones are skipped.
Strings unseal_all(std::string_view kind, std::string_view bytes);

/// The start of the payload in `file`, or all of it. Unlike `unseal`, it does not notice damage in what it leaves out.
/// Throws Error unless it has just this `version`.
std::string start_of_payload(std::string_view kind, uint16_t version, const File& file);

/// A record whose format has changed says so in its member `version`.
template <typename Record>
constexpr uint16_t version_of() {
  if constexpr (requires { Record::version; }) return Record::version;
  return 1;
}

template <typename Record>
std::string seal(const Record& record) {
  return seal(Record::kind, pack(record), version_of<Record>());
}

template <typename Record>
Record unseal(std::string_view sealed) {
  std::string room;
  return unpack<Record>(unseal(Record::kind, sealed, room, version_of<Record>()));
}

/// For records that can be made again: a file that is missing or damaged gives nothing.
template <typename Record>
std::optional<Record> read_record(const std::string& path) {
  try {
    if (const auto bytes = read_file_if_present(path, max_unpacked_size + envelope_header_size))
      return unseal<Record>(*bytes);
  } catch (const Error&) {
    return std::nullopt;  // a record that is damaged or cannot be read counts as missing
  }
  return std::nullopt;
}

}  // namespace clkiln
