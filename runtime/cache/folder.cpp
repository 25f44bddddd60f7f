#include "runtime/cache/folder.h"

#include <algorithm>

#include "runtime/cache/ownership.h"
#include "runtime/support/os/disk.h"
#include "runtime/support/os/this_process.h"

namespace clkiln {
namespace {

constexpr std::string_view measured_mark = "m";
constexpr Rights set_group_id = 02000;
constexpr Rights all_of_group = 0070;
constexpr Rights all_write = 0002;

bool is_for_a_group(const FileStatus& status) { return (~status.rights & (set_group_id | all_of_group)) == 0; }

}  // namespace

std::string CacheFolder::distrust() const {
  if (root_.empty()) return "there is no cache folder: set HOME or cache_dir";
  const auto status = status_of(root_);
  if (!status) return fmt::format("{}: {}", root_, reason_of_last_failure());
  if (!status->is_folder) return root_ + " is not a folder";
  const bool is_roots = status->owner == 0;
  if (!status->is_ours() && !is_roots && !(is_for_a_group(*status) && is_our_group(status->group)))
    return root_ + " is not trusted: it belongs to another user";
  if ((status->rights & all_write) != 0) return root_ + " is not trusted: it is writable by all";
  return {};
}

std::string CacheFolder::prepare() const {
  std::string trouble = distrust();
  if (trouble.empty() || root_.empty()) return trouble;
  try {
    make_folders(root_, 0700);
  } catch (const Error& error) {
    return error.what();
  }
  return distrust();
}

Rights CacheFolder::shared_rights() const {
  const auto status = status_of(root_);
  return status && is_for_a_group(*status) ? status->rights & 02775 : 0;
}

std::string CacheFolder::path(Part part, std::string_view name) const {
  if (name.empty()) return fmt::format("{}/{}", root_, name_of(part));
  if (row_of(part).sharded) return fmt::format("{}/{}/{}/{}", root_, name_of(part), name.substr(0, 2), name);
  return fmt::format("{}/{}/{}", root_, name_of(part), name);
}

Strings CacheFolder::folders_of(Part part) const {
  if (!row_of(part).sharded) return row_of(part).files.empty() ? Strings() : Strings{path(part)};
  Strings folders = list_folder(path(part));
  std::erase_if(folders, [](const std::string& name) { return name.size() != 2; });
  for (std::string& name : folders) name = path(part) + "/" + name;
  return folders;
}

void CacheFolder::look_again(Part part, std::string_view name) const {
  for (const std::string& folder : {root_, path(part), folder_of(path(part, name))}) refresh_folder(folder);
}

void CacheFolder::make_subfolder(const std::string& folder, Rights rights) const {
  const bool is_new = rights == 0 ? make_folder(folder) : make_folder_with_rights(folder, rights);
  if (is_new) try_adding_to_gauge(block_size);
}

void CacheFolder::make_folders_for(Part part, std::string_view name) const {
  if (name.empty()) return;
  const Rights rights = shared_rights();
  make_subfolder(path(part), rights);
  if (row_of(part).sharded) make_subfolder(folder_of(path(part, name)), rights);
}

void CacheFolder::write(Part part, std::string_view name, std::string_view bytes) const {
  // Nobody else would come upon a name that holds a hash of ours.
  const bool holds_our_hash = is_key(name) || part == Part::sources;
  if (const std::string place = path(part, name); !holds_our_hash && exists(place) && !is_our_file(part, place))
    fail("{}: it is not a file of clkiln's, so it is not replaced", place);
  const bool holds_counters = part == Part::journal || part == Part::zero;  // their sums only free room
  if (const Disk disk = Disk::holding(root_); !holds_counters && !disk.has_room_for(bytes.size()))
    fail("the disk of {} {}, which is left to applications", root_, disk.shortage_in_words());
  const Rights rights = shared_rights();
  make_folders_for(part, name);
  make_subfolder(path(Part::tmp), rights);
  add_to_gauge(bytes.size());
  const auto fill = [&](const File& file) {
    if (rights != 0) file.set_rights(rights & 0666);
    file.write(bytes);
  };
  replace_file_by(path(part, name), fill, path(Part::tmp));
}

bool CacheFolder::try_write(Part part, std::string_view name, std::string_view bytes) const {
  try {
    write(part, name, bytes);
  } catch (const Error&) {
    return false;  // the disk is full or takes no writes
  }
  return true;
}

bool CacheFolder::remove(Part part, std::string_view name) const {
  const std::string place = path(part, name);
  return is_our_file(part, place) && remove_file(place);
}

File CacheFolder::create_new(Part part, std::string_view name, Access access) const {
  make_folders_for(part, name);
  const Rights rights = shared_rights() & 0666;
  return rights == 0 ? File::create_new(path(part, name), access)
                     : create_with_rights(path(part, name), access, rights);
}

File CacheFolder::create(Part part, std::string_view name, Access access) const {
  if (File present = File::open(path(part, name), access)) return present;
  if (File made = create_new(part, name, access)) return made;
  return File::must_open(path(part, name), access);
}

uint64_t CacheFolder::append(Part part, std::string_view name, std::string_view bytes) const {
  return append(create(part, name, Access::append), bytes);
}

uint64_t CacheFolder::append(const File& file, std::string_view bytes) const {
  // The journal goes on for longer than the entries, since it tells why those are missing.
  if (const uint64_t before = file.status().size; room_for(before + bytes.size()) > room_for(before)) {
    const Disk disk = Disk::holding(root_);
    if (disk.bytes.free < disk.reserved_bytes() / 4) fail("the disk of {} {}", root_, disk.shortage_in_words());
  }
  file.write(bytes);
  const auto size = std::max<uint64_t>(bytes.size(), file.position());
  try_adding_to_gauge(room_for(size) - room_for(size - bytes.size()));
  return size;
}

File CacheFolder::try_lock(std::string_view name) const {
  File file = create(Part::locks, name, Access::read_and_write);
  return file.try_lock() ? std::move(file) : File();
}

void CacheFolder::add_to_gauge(uint64_t bytes) const {
  if (bytes > 0) create(Part::gauge, "", Access::append).write(std::string(room_for(bytes) / block_size, '\0'));
}

void CacheFolder::try_adding_to_gauge(uint64_t bytes) const {
  try {
    add_to_gauge(bytes);
  } catch (const Error&) {
    return;  // the next trim measures the folder anew
  }
}

uint64_t CacheFolder::gauge() const {
  const auto status = status_of(path(Part::gauge));
  return status ? status->size * block_size : 0;
}

bool CacheFolder::is_measured() const {
  const File file = File::open(path(Part::gauge));
  return file && file.read_at(0, 1) == measured_mark;
}

void CacheFolder::set_gauge(uint64_t bytes) const {
  const File file = create(Part::gauge, "", Access::write);
  file.write(measured_mark);
  file.resize(bytes / block_size);
}

bool is_key(std::string_view text) {
  const auto count_in = [&](char first, char last) {  // counting has no branch for random digits to mislead
    return std::ranges::count_if(text, [&](char c) { return static_cast<unsigned char>(c - first) <= last - first; });
  };
  return text.size() == 64 && count_in('0', '9') + count_in('a', 'f') == 64;
}

}  // namespace clkiln
