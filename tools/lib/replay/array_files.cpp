#include "tools/lib/replay/array_files.h"

#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <algorithm>
#include <memory>

#include "runtime/support/byte_reader.h"
#include "runtime/support/os/files.h"

namespace clkiln {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
/// minizip counts in 32 bits.
constexpr size_t most_at_once = 16 << 20;

/// What stands between `opening` and `closing` after the key.
std::string_view header_field(std::string_view header, std::string_view key, char opening, char closing) {
  const size_t named = header.find(fmt::format("'{}':", key));
  const size_t start = named == std::string_view::npos ? named : header.find(opening, named + key.size() + 3);
  const size_t end = start == std::string_view::npos ? start : header.find(closing, start + 1);
  if (end == std::string_view::npos) fail("its header has no {}", key);
  return header.substr(start + 1, end - start - 1);
}

TypedArray parse_npy(std::string bytes) {
  ByteReader reader(bytes);
  if (reader.take(npy_magic.size()) != npy_magic) fail("it is no file of NumPy's");
  const bool is_version_1 = reader.take(2)[0] == 1;
  const std::string_view header = reader.take(is_version_1 ? reader.take<uint16_t>() : reader.take<uint32_t>());
  const auto* type = std::ranges::find(scalar_types, header_field(header, "descr", '\'', '\''), &ScalarType::code);
  if (type == scalar_types.end() || !contains(header, "'fortran_order': False"))
    fail("it must hold little-endian numbers in C's order");
  TypedArray array{*type};
  auto size = static_cast<double>(type->size());
  for (const std::string& length : split(header_field(header, "shape", '(', ')'), ", ")) {
    array.shape.push_back(std::strtoull(length.c_str(), nullptr, 10));
    size *= static_cast<double>(array.shape.back());
  }
  if (size != static_cast<double>(reader.rest().size()))
    fail("it has {} bytes of data, but its header says {}", reader.rest().size(), size);
  bytes.erase(0, bytes.size() - reader.rest().size());
  array.bytes = std::move(bytes);
  return array;
}

std::string npy_header(const TypedArray& array) {
  const std::string start = fmt::format("{}{}", npy_magic, std::string_view("\1\0", 2));
  const size_t length = 128 - start.size() - sizeof(uint16_t);
  const std::string fields = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},)}}", array.type.code,
                                         fmt::join(array.shape, ", "));
  return fmt::format("{}{}{:<{}}\n", start, bytes_of(static_cast<uint16_t>(length)), fields, length - 1);
}

std::string first_member_of_zip(const std::string& path) {
  const std::unique_ptr<void, decltype(&unzClose)> zip(unzOpen64(path.c_str()), unzClose);
  if (!zip || unzGoToFirstFile(zip.get()) != UNZ_OK || unzOpenCurrentFile(zip.get()) != UNZ_OK)
    fail("it is cut short, or damaged");
  std::string bytes;
  std::string more(1 << 16, '\0');
  int count = 0;
  while ((count = unzReadCurrentFile(zip.get(), more.data(), more.size())) > 0) bytes.append(more, 0, count);
  if (count < 0 || unzCloseCurrentFile(zip.get()) != UNZ_OK) fail("it is damaged");
  return bytes;
}

/// Noisy floating-point numbers shrink by a tenth, and that takes 30 s for each gigabyte.
bool is_worth_compressing(std::string_view bytes) {
  constexpr size_t samples = 16;
  constexpr size_t sample_size = 16 << 10;
  if (bytes.size() < 4 * samples * sample_size) return true;
  std::string sample;
  for (size_t i = 0; i < samples; ++i) sample += bytes.substr(bytes.size() / samples * i, sample_size);
  std::vector<Bytef> room(sample.size() * 4 / 5);
  uLongf size = room.size();
  return compress2(room.data(), &size, reinterpret_cast<const Bytef*>(sample.data()), sample.size(), Z_BEST_SPEED) ==
         Z_OK;
}

}  // namespace

TypedArray read_array(const std::string& path) {
  const File file = File::must_open(path);
  try {
    const bool is_zip = file.status().is_regular && file.read_at(0, 2) == "PK";
    return parse_npy(is_zip ? first_member_of_zip(path) : file.read_all(UINT64_MAX));
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

void write_array(const std::string& path, const TypedArray& array) {
  std::unique_ptr<void, int (*)(void*)> zip(zipOpen64(path.c_str(), APPEND_STATUS_CREATE),
                                            [](void* open) { return zipClose(open, nullptr); });
  const auto check = [&](int code) {
    if (code != ZIP_OK) fail_errno(path);
  };
  check(zip ? ZIP_OK : ZIP_ERRNO);
  zip_fileinfo undated{};
  undated.tmz_date = {.tm_mday = 1, .tm_year = 1980};
  const int level = is_worth_compressing(array.bytes) ? Z_BEST_SPEED : Z_NO_COMPRESSION;
  check(zipOpenNewFileInZip64(zip.get(), "arr_0.npy", &undated, nullptr, 0, nullptr, 0, nullptr, Z_DEFLATED, level,
                              array.bytes.size() >= size_t{1} << 31 ? 1 : 0));
  const std::string header = npy_header(array);
  check(zipWriteInFileInZip(zip.get(), header.data(), header.size()));
  for (size_t at = 0; at < array.bytes.size(); at += most_at_once)
    check(zipWriteInFileInZip(zip.get(), &array.bytes[at], std::min(most_at_once, array.bytes.size() - at)));
  check(zipCloseFileInZip(zip.get()));
  check(zipClose(zip.release(), nullptr));
  set_rights(path, 0400);
}

}  // namespace clkiln
