#include "tools/lib/transfer/bundle.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <memory>

#include "runtime/cache/store/kept_headers.h"
#include "runtime/cache/store/plan.h"
#include "runtime/cache/store/probe_result.h"
#include "runtime/cache/store/store.h"
#include "runtime/drivers/binaries.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "tools/lib/upkeep/start_files.h"

namespace clkiln {
namespace {

constexpr int bundle_version = 4;
const std::string first_member = "clkiln-bundle";
const std::string last_member = "checksum";
/// It follows the last one, where earlier releases do not look.
const std::string signature_member = "signature";
/// In the place of an entry's key, so that neither signature can pass for the other.
const std::string signed_as = "bundle";

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

void check_archive(const Archive& file, la_ssize_t result) {
  if (result >= 0) return;
  const char* cause = archive_error_string(file.get());
  fail("{}", cause != nullptr ? cause : "it is damaged");
}

/// Covers every member so far, and their order.
void add_to_chain(std::string& chain, const std::string& name, const std::string& digest_of_content) {
  chain = digest(chain + name + digest_of_content);
}

/// False at the end of the archive.
bool next_member(const Archive& file, std::string& name, std::string& bytes, Time& time) {
  archive_entry* header = nullptr;
  const int result = archive_read_next_header(file.get(), &header);
  if (result == ARCHIVE_EOF) return false;
  check_archive(file, result);
  name = archive_entry_pathname(header) != nullptr ? archive_entry_pathname(header) : "";
  time = Time(std::chrono::seconds(std::clamp<int64_t>(archive_entry_mtime(header), 0, now().time_since_epoch() / 1s)));
  const auto size = static_cast<uint64_t>(archive_entry_size(header));
  if (size > max_unpacked_size + envelope_header_size) fail("it is over the limit of 1 GiB for an entry");
  bytes.clear();
  for (std::string block(1 << 16, '\0'); bytes.size() < size;) {
    const la_ssize_t count = archive_read_data(file.get(), block.data(), block.size());
    check_archive(file, count);
    if (count == 0) fail("it is cut short");
    bytes.append(block, 0, count);
  }
  return true;
}

}  // namespace

void check_member(const BundleMember& member) {
  if (!is_key(member.key)) fail("it is nothing that a bundle may hold");
  bool fits_its_key = true;
  if (member.part == Part::probes) {
    unseal<ProbeResult>(member.bytes);
  } else if (member.part == Part::plans) {
    unseal<Plan>(member.bytes);
  } else if (member.part == Part::starts) {
    for (const DriverFile& file : unseal<StartFiles>(member.bytes).files) check_driver_file(file.name, file.bytes);
  } else if (member.part == Part::headers) {
    fits_its_key = digest(unseal<KeptHeader>(member.bytes).text) == member.key;
  } else if (member.part == Part::entries) {
    const Entry entry = open_entry(member.bytes, member.key);
    for (const Piece& piece : entry.pieces) check_driver_file(piece.name, piece.bytes);
    fits_its_key = !entry.withheld.empty() || entry.key_inputs.digest() == member.key;
  } else if (member.part == Part::pieces) {
    open_piece(member.bytes, member.key);
  } else if (member.part == Part::uses) {
    open_use(member.bytes, member.key);
  } else {
    // Beside an entry of version 1, a recipe has the name of its key.
    const auto stored = unseal<StoredRecipe>(member.bytes);
    fits_its_key = member.key == name_of_use(member.key, stored.owner) || member.key == stored.key_inputs.digest();
  }
  if (!fits_its_key) fail("it belongs to another key");
}

void write_bundle(int descriptor, const std::function<void(const MemberSink&)>& fill, const KeyRing& keys) {
  const Archive file(archive_write_new(), archive_write_free);
  check_archive(file, archive_write_set_format_ustar(file.get()));
  check_archive(file, archive_write_add_filter_zstd(file.get()));
  check_archive(file, archive_write_set_bytes_in_last_block(file.get(), 1));
  check_archive(file, archive_write_open_fd(file.get(), descriptor));
  std::string chain;
  const auto put = [&](const std::string& name, const std::string& bytes, Time time = {}) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> header(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(header.get(), name.c_str());
    archive_entry_set_mode(header.get(), AE_IFREG | 0644);
    archive_entry_set_mtime(header.get(), time.time_since_epoch() / 1s, 0);
    archive_entry_set_size(header.get(), static_cast<la_int64_t>(bytes.size()));
    check_archive(file, archive_write_header(file.get(), header.get()));
    check_archive(file, archive_write_data(file.get(), bytes.data(), bytes.size()));
    add_to_chain(chain, name, digest(bytes));
  };
  put(first_member, fmt::format("{}\n", bundle_version));
  fill([&](const BundleMember& member) {
    put(fmt::format("{}/{}", name_of(member.part), member.key), member.bytes, member.used_at);
  });
  const std::string whole = chain;
  put(last_member, whole + "\n");
  if (keys.signs()) put(signature_member, keys.sign(signed_as, whole));
  check_archive(file, archive_write_close(file.get()));
}

void read_bundle(const std::string& path, const MemberSink& sink) {
  read_bundle(File::must_open(path), path, sink, nullptr);
}

void read_bundle(const File& opened, const std::string& path, const MemberSink& sink, const KeyRing* trusted) {
  opened.rewind();
  const Archive file(archive_read_new(), archive_read_free);
  archive_read_support_format_tar(file.get());
  archive_read_support_filter_zstd(file.get());
  std::string name;
  std::string bytes;
  std::string chain;
  Time time;
  try {
    if (archive_read_open_fd(file.get(), opened.descriptor(), 1 << 16) != ARCHIVE_OK ||
        !next_member(file, name, bytes, time) || name != first_member)
      fail("it is damaged, or not a clkiln bundle");
    if (std::atoi(bytes.c_str()) > bundle_version)
      fail("its format version {} needs a newer clkiln", std::atoi(bytes.c_str()));
    add_to_chain(chain, name, digest(bytes));
    while (next_member(file, name, bytes, time) && name != last_member) {
      BundleMember member{.bytes = std::move(bytes), .used_at = time};
      member.digest = digest(member.bytes);
      add_to_chain(chain, name, member.digest);
      for (const Part part : bundled_parts) {
        if (folder_of(name) != name_of(part)) continue;
        member.part = part;
        member.key = name_of(name);
      }
      check_member(member);
      sink(member);
      bytes.clear();
    }
    if (name != last_member || trim(bytes) != chain) fail("the bundle is cut short, or its checksum is wrong");
    const bool is_signed = next_member(file, name, bytes, time) && name == signature_member;
    name.clear();
    if (trusted != nullptr && !is_signed) fail("it is not signed");
    if (is_signed && chain != (trusted != nullptr ? trusted->verify(signed_as, bytes)
                                                  : KeyRing("", {}).verify(signed_as, bytes, KeyRing::Signers::any)))
      fail("its signature does not fit: it was altered");
  } catch (const Error& error) {
    fail("{}: {}{}{}", path, name, name.empty() ? "" : ": ", error.what());
  }
}

}  // namespace clkiln
