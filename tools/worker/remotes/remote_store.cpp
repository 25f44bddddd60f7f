#include "tools/worker/remotes/remote_store.h"

#include "runtime/support/os/files.h"

namespace clkiln {
namespace {

class FolderStore : public RemoteStore {
 public:
  explicit FolderStore(std::string root) : root_(std::move(root)) {}

  std::optional<std::string> get(const std::string& key, const Moved& moved) override {
    const File file = File::open_if_present(path_of(key));
    if (!file) return std::nullopt;
    if (const FileStatus status = file.status(); !status.is_regular || status.size > largest_remote_object)
      fail("{} cannot be an entry", path_of(key));
    std::string bytes;
    while (true) {
      const std::string block = file.read_at(bytes.size(), 256 << 10);
      if (block.empty()) break;
      bytes += block;
      moved();
    }
    return bytes;
  }

  void put(const std::string& key, const std::string& bytes) override {
    make_folders(root_);
    replace_file(path_of(key), bytes);
  }

 private:
  std::string path_of(const std::string& key) const { return fmt::format("{}/{}/{}", root_, key.substr(0, 2), key); }

  const std::string root_;
};

}  // namespace

std::vector<std::optional<std::string>> RemoteStore::get_all(const Strings& keys, const Moved& moved) {
  std::vector<std::optional<std::string>> found;
  for (const std::string& key : keys) found.push_back(get(key, moved));
  return found;
}

std::unique_ptr<RemoteStore> open_remote_store(const RemoteSettings& settings) {
  constexpr std::string_view file = "file://";
  if (settings.url.starts_with(file)) return std::make_unique<FolderStore>(settings.url.substr(file.size()));
  if (matches_any({"http*", "s3:*"}, settings.url)) return open_http_store(settings);
#ifdef CLKILN_WITH_REDIS
  if (matches_any({"redis*", "valkey*"}, settings.url)) return open_redis_store(settings);
#endif
  fail("this clkiln was built without support for this kind of remote");
}

}  // namespace clkiln
