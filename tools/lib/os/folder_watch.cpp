#include "tools/lib/os/folder_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>

namespace clkiln {

FolderWatch::FolderWatch() : events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

void FolderWatch::reset(const std::string& parent, const Strings& folders) const {
  std::array<char, 4096> block{};
  while (events_ && read(descriptor(), block.data(), block.size()) > 0) continue;
  inotify_add_watch(descriptor(), parent.c_str(), IN_CREATE);
  for (const std::string& folder : folders)
    inotify_add_watch(descriptor(), folder.c_str(), IN_MOVED_TO | IN_MODIFY | IN_DELETE);
}

}  // namespace clkiln
