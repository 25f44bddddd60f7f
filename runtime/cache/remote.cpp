#include "runtime/cache/remote.h"

#include "runtime/cache/store/store.h"
#include "runtime/cache/worker_process.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/system.h"

namespace clkiln {

namespace {

/// With the paths as they were read: the application may have left its working folder since.
Command remote_helper(const Settings& settings) {
  Strings variables = worker_environment(CacheFolder(settings.cache_dir));
  assign(variables, "CLKILN_SIGNING_KEY", settings.remote.signing_key);
  assign(variables, "CLKILN_TRUSTED_KEYS", join(settings.remote.trusted_keys, ":"));
  assign(variables, "CLKILN_REMOTE_CERTIFICATE", settings.remote.certificate);
  assign(variables, "CLKILN_REMOTE_CERTIFICATE_KEY", settings.remote.certificate_key);
  return {{worker_path(), "remote"}, variables};
}

}  // namespace

Remote::Remote(const Settings& settings)
    : settings_(settings),
      microseconds_left_(settings.remote.timeout.count()),
      microseconds_left_to_explain_(settings.remote.timeout.count()) {}

RemoteReply Remote::ask(RemoteRequest request, std::atomic<int64_t>& microseconds_left, Event& event) {
  const Duration before(microseconds_left);
  request.patience = before;
  RemoteReply reply;
  if (before <= 0s) {
    reply.trouble = "the remote was not asked: it has failed, or used up remote_timeout";
    event.add_error(reply.trouble);
    return reply;
  }
  try {
    Patience patience{before, std::max<Duration>(before, 10s)};
    reply = unpack<RemoteReply>(helpers_.ask(
        "", [&] { return remote_helper(settings_); }, pack(request), patience));
    microseconds_left -= (before - patience.silence).count();
  } catch (const Error& error) {
    reply = {"", fmt::format("it {}", error.what()), true};
  }
  if (reply.needs_user && !request.key.empty() && microseconds_left_.exchange(0) > 0) warn("remote: " + reply.trouble);
  if (reply.lasting) microseconds_left = 0;
  if (!reply.remark.empty()) event.add_reason(reply.remark);
  if (!reply.trouble.empty()) event.add_error("remote: " + reply.trouble);
  return reply;
}

Found Remote::fetch(const CacheKey& key, Event& event, const CacheKey& first_key) {
  const RemoteReply reply =
      ask({key, first_key.empty() ? "" : remote_name_of_keys(first_key)}, microseconds_left_, event);
  if (reply.entry.empty()) return {.met_trouble = !reply.trouble.empty()};
  try {
    return {open_entry(reply.entry, key)};
  } catch (const Error& error) {
    event.add_error(fmt::format("remote: it {}", error.what()));
    return {.met_trouble = true};
  }
}

template <typename SomeRecord>
std::optional<SomeRecord> Remote::fetch_record(const CacheKey& name, std::atomic<int64_t>& microseconds_left) {
  Event unheard;
  const std::string sealed = ask({name}, microseconds_left, unheard).entry;
  try {
    return unseal<SomeRecord>(sealed);
  } catch (const Error&) {
    return std::nullopt;  // the remote has none, or a damaged one
  }
}

std::optional<Alias> Remote::fetch_alias(const CacheKey& name) { return fetch_record<Alias>(name, microseconds_left_); }

std::optional<Plan> Remote::fetch_plan(const std::string& first_identity) {
  return fetch_record<Plan>(remote_name_of_plan(first_identity), microseconds_left_);
}

std::vector<PastBuild> Remote::fetch_past_builds(const PastBuild& build, const KeyInputs& key_inputs) {
  if (microseconds_left_ <= 0) return {};
  for (const CacheKey& name : {remote_name_by_source(key_inputs), remote_name_by_label(build)}) {
    if (auto past = fetch_record<PastBuild>(name, microseconds_left_to_explain_)) return {std::move(*past)};
  }
  return {};
}

}  // namespace clkiln
