// The worker's dealings with the remote.
#include <unistd.h>

#include "runtime/cache/remote.h"
#include "runtime/cache/store.h"
#include "runtime/support/system.h"
#include "tools/common/keys.h"
#include "tools/worker/remotes/remote_store.h"
#include "tools/worker/roles.h"

namespace clkiln {

void serve_remote(const Settings& settings) {
  std::optional<KeyRing> keys;
  std::unique_ptr<RemoteStore> store;
  serve_requests([&](std::string_view request) {
    const std::string key(request);
    RemoteReply reply{.lasting = true};
    try {
      if (!keys) keys.emplace(settings.signing_key, settings.trusted_keys);
      if (!store) store = open_remote_store(settings);
      const auto found = store->get(key, report_progress);
      reply.lasting = false;
      if (found) reply.entry = keys->verify(key, *found);
    } catch (const Error& error) {
      reply.trouble = fmt::format("{}{}", reply.lasting ? "" : "its entry is refused: ", error.what());
    }
    return pack(reply);
  });
}

int upload(const Settings& settings) {
  const CacheFolder cache(settings.cache_dir);
  if (!settings.uploads() || list_folder(cache.path("uploads")).empty()) return 0;
  const File lock = cache.lock("upload", true);
  try {
    const KeyRing keys(settings.signing_key, {});
    const auto store = open_remote_store(settings);
    for (const std::string& key : list_folder(cache.path("uploads"))) {
      const auto mark = status_of(cache.path("uploads", key));
      if (!mark || !is_key(key)) continue;
      // Whatever we sign is trusted elsewhere, so it is checked first.
      const auto entry = read_record<Entry>(cache.path_of_key("entries", key));
      if (entry && entry->key == key) store->put(key, keys.sign(key, seal(*entry)));
      const auto now = status_of(cache.path("uploads", key));
      if (now && version_of(*now) == version_of(*mark))
        unlink(cache.path("uploads", key).c_str());  // else a better entry has come
    }
    return 0;
  } catch (const Error& error) {
    Event event{.time = now_microseconds(), .application = "clkiln", .outcome = Outcome::background};
    event.add_error(fmt::format("remote: uploading failed, and will be tried again: {}", error.what()));
    append_event(cache, event);
    warn(event.reason);
    return 1;
  }
}

}  // namespace clkiln
