// The worker's dealings with the remote.
#include "runtime/cache/remote/keys.h"
#include "runtime/cache/remote/remote.h"
#include "runtime/cache/remote/servers/remote_store.h"
#include "runtime/cache/store/store.h"
#include "runtime/worker/roles.h"
#include "runtime/worker/tasks.h"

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

JobReport carry_out(const UploadTask& /*task*/, const Assignment& assignment) {
  const CacheKey& key = assignment.job.key;
  const Destination& destination = assignment.job.destination;
  // Our own settings lend their secrets only to the very remote that they are for.
  const bool is_ours = without_secrets(assignment.settings.remote) == destination.remote;
  if (!is_ours && destination.needs_secret)
    return {JobReport::Result::left, "it needs a password or token, so flush with the settings of that remote"};
  Settings settings = is_ours ? assignment.settings : Settings{.remote = destination.remote};
  settings.remote_expiry = destination.expiry;
  if (settings.signing_key.empty() || exists(destination.signing_key)) settings.signing_key = destination.signing_key;
  try {
    const CacheFolder cache(assignment.settings.cache_dir);
    cache.look_again(Part::entries, key);
    // Whatever we sign is trusted elsewhere, so it is checked first.
    const std::optional<Entry> entry = read_entry(cache, key);
    if (!entry) return assignment.event.add_reason("not uploaded: its entry was evicted first"), JobReport();
    open_remote_store(settings)->put(key, KeyRing(settings.signing_key, {}).sign(key, seal(*entry)));
    return {};
  } catch (const Error& error) {
    assignment.event.add_error(fmt::format("remote: uploading failed, and will be tried again: {}", error.what()));
    return {JobReport::Result::left, fmt::format("uploading failed: {}", error.what())};
  }
}

}  // namespace clkiln
