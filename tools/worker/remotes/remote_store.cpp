#include "tools/worker/remotes/remote_store.h"

#include <random>
#include <thread>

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

void with_retries(Duration patience, const std::function<void()>& attempt) {
  constexpr int most_attempts = 6;
  const Stopwatch all;
  std::minstd_rand random(std::random_device{}());
  Duration longest_pause = std::min<Duration>(patience / 16, 100ms);
  for (int attempts = 1;; ++attempts) {
    const Stopwatch one;
    try {
      attempt();
      return;
    } catch (const Stumble& stumble) {
      // Clients that a server has turned away together must not come back together.
      const Duration own_pause(std::uniform_int_distribution(longest_pause.count() / 4, longest_pause.count())(random));
      const Duration pause = std::max(own_pause, stumble.pause);
      if (attempts == most_attempts || all.elapsed() + pause + one.elapsed() > patience) throw;
      std::this_thread::sleep_for(pause);
      longest_pause *= 2;
    }
  }
}

Fetched fetched_by(const std::function<std::optional<std::string>()>& get) {
  try {
    return {get()};
  } catch (const Error&) {
    return {.trouble = std::current_exception()};
  }
}

std::vector<Fetched> RemoteStore::get_all(const Strings& keys, const Moved& moved) {
  std::vector<Fetched> found;
  for (const std::string& key : keys) found.push_back(fetched_by([&] { return get(key, moved); }));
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
