#include "runtime/support/os/disk.h"

#include <sys/prctl.h>
#include <sys/quota.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/support/os/files.h"
#include "runtime/support/os/this_process.h"

namespace clkiln {
namespace {

/// A limit of zero is none.
void restrict_to(Supply& supply, uint64_t soft_limit, uint64_t hard_limit, uint64_t used) {
  const uint64_t limit = soft_limit > 0 ? soft_limit : hard_limit;
  if (limit == 0) return;
  supply.total = std::min(supply.total, limit);
  supply.free = std::min(supply.free, limit - std::min(limit, used));
}

void apply_quotas(const std::string& folder, Disk& disk) {
  // A filter may end the process over a call that it does not expect.
  if (prctl(PR_GET_SECCOMP) != 0 || is_under_valgrind()) return;
  constexpr long quotactl_fd_call = 443;  // on every architecture, from Linux 5.14 on
  constexpr uint64_t unit_of_limits = 1024;
  const File opened = File::open(folder, Access::folder);
  for (const auto& [kind, id] : {std::pair<unsigned, uint32_t>{USRQUOTA, geteuid()}, {GRPQUOTA, getegid()}}) {
    dqblk quota{};
    if (syscall(quotactl_fd_call, opened.descriptor(), QCMD(unsigned{Q_GETQUOTA}, kind), id, &quota) != 0) continue;
    restrict_to(disk.bytes, quota.dqb_bsoftlimit * unit_of_limits, quota.dqb_bhardlimit * unit_of_limits,
                quota.dqb_curspace);
    restrict_to(disk.files, quota.dqb_isoftlimit, quota.dqb_ihardlimit, quota.dqb_curinodes);
  }
}

uint64_t missing_from(const Supply& supply, uint64_t reserve) {
  return supply.free < reserve ? reserve + reserve / 4 - supply.free : 0;
}

}  // namespace

Disk Disk::holding(const std::string& path) {
  const std::string folder = nearest_existing(path);
  Disk disk;
  struct statvfs status {};
  if (statvfs(folder.c_str(), &status) != 0) return disk;
  if (status.f_blocks > 0) disk.bytes = {status.f_blocks * status.f_frsize, status.f_bavail * status.f_frsize};
  if (status.f_files > 0) disk.files = {status.f_files, status.f_favail};
  apply_quotas(folder, disk);
  return disk;
}

uint64_t Disk::reserved_bytes() const { return std::clamp<uint64_t>(bytes.total / 10, 4 << 20, 256 << 20); }

uint64_t Disk::reserved_files() const { return std::clamp<uint64_t>(files.total / 10, 200, 5000); }

bool Disk::has_room_for(uint64_t more) const {
  return bytes.free >= reserved_bytes() + more && files.free >= reserved_files();
}

uint64_t Disk::bytes_to_give_back() const {
  constexpr uint64_t usual_file_size = 16 << 10;
  return std::max(missing_from(bytes, reserved_bytes()), missing_from(files, reserved_files()) * usual_file_size);
}

std::string Disk::shortage_in_words() const {
  if (files.free < reserved_files()) return fmt::format("has inodes for only {} more files", files.free);
  return fmt::format("has only {} free", readable_size(bytes.free));
}

Strings temporary_folders_with_room(uint64_t bytes) {
  Strings folders = strings_of(temporary_folders_of_system);
  std::erase_if(folders, [&](const std::string& folder) { return !Disk::holding(folder).has_room_for(bytes); });
  return folders;
}

}  // namespace clkiln
