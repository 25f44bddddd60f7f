#include "runtime/cache/remote.h"

#include "runtime/cache/spool.h"
#include "runtime/cache/store.h"
#include "runtime/support/system.h"

namespace clkiln {

Remote::Remote(const Settings& settings)
    : helpers_([variables = settings.remote.empty() ? Strings() : worker_environment(CacheFolder(settings.cache_dir))] {
        return Command{{worker_path(), "remote"}, variables};
      }),
      patience_left_(settings.remote_timeout) {}

std::optional<Entry> Remote::fetch(const std::string& key, Event& event) {
  const int64_t before = patience_left_;
  if (before <= 0) {
    event.add_reason("the remote was not asked: it has failed, or used up remote_timeout");
    return std::nullopt;
  }
  RemoteReply reply;
  try {
    Helpers::Patience patience{before, seconds(10)};
    reply = unpack<RemoteReply>(helpers_.ask(key, patience));
    patience_left_ -= before - patience.silence;
    if (!reply.entry.empty()) return open_entry(reply.entry, key);
  } catch (const Error& error) {
    reply = {"", fmt::format("it {}", error.what()), reply.entry.empty()};
  }
  if (reply.lasting) patience_left_ = 0;
  if (!reply.trouble.empty()) event.add_error("remote: " + reply.trouble);
  return std::nullopt;
}

}  // namespace clkiln
