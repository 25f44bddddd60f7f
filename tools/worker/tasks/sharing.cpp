// The worker's dealings with the remote.
#include <algorithm>

#include "runtime/cache/remote.h"
#include "runtime/cache/store/store.h"
#include "tools/lib/os/serving.h"
#include "tools/lib/transfer/keys.h"
#include "tools/lib/transfer/outgoing.h"
#include "tools/lib/transfer/own_code.h"
#include "tools/lib/upkeep/all_uses.h"
#include "tools/worker/remotes/remote_store.h"
#include "tools/worker/tasks/roles.h"
#include "tools/worker/tasks/tasks.h"

namespace clkiln {

namespace {

/// Serves one application, and fetches ahead what a run like it has used.
class Fetcher {
 public:
  explicit Fetcher(const Settings& settings)
      : cache_(settings.cache_dir),
        keys_(settings.remote.signing_key, settings.remote.trusted_keys),
        store_(open_remote_store(settings.remote)) {}

  RemoteReply answer(const RemoteRequest& request) {
    try {
      with_retries(request.patience * 4 / 5, [&] { fetch_with_others(request); });
    } catch (const Stumble& stumble) {
      return {.trouble = stumble.what()};
    }
    const std::optional<std::string> found = std::move(fetched_.extract(request.key).mapped());
    std::erase(expected_, request.key);
    if (!found && store_->was_forbidden())
      return {.remark = "the remote answered 403, which means either a miss or that reading is not allowed"};
    try {
      return {found ? keys_.verify(request.key, *found) : ""};
    } catch (const Error& error) {
      return {.trouble = fmt::format("its entry is refused: {}", error.what())};
    }
  }

 private:
  /// Keeps all the good answers, and throws only if there is none for the key that is wanted now.
  void fetch_with_others(const RemoteRequest& request) {
    if (fetched_.contains(request.key)) return;
    const bool wants_keys = !request.name_of_keys.empty() && !has_keys_;
    const Strings keys = wants_keys ? Strings{request.key, request.name_of_keys} : batch_from(request.key);
    std::vector<Fetched> found = store_->get_all(keys, report_progress);
    for (size_t i = 0; i < keys.size(); ++i) {
      if (!found[i].trouble) fetched_[keys[i]] = std::move(found[i].bytes);
    }
    if (wants_keys) take_keys(request.name_of_keys);
    if (found[0].trouble) std::rethrow_exception(found[0].trouble);
  }

  /// A key that was not expected comes alone, since the list may be another application's.
  Strings batch_from(const CacheKey& key) const {
    constexpr size_t largest_batch = 64;
    Strings batch{key};
    for (const CacheKey& other : std::ranges::count(expected_, key) > 0 ? expected_ : Strings()) {
      if (batch.size() < largest_batch && other != key && !fetched_.contains(other)) batch.push_back(other);
    }
    return batch;
  }

  void take_keys(const CacheKey& name) {
    const auto found = fetched_.extract(name);
    has_keys_ = !found.empty();
    if (!found || !found.mapped()) return;
    try {
      for (const PlanStep& step : unseal<Plan>(keys_.verify(name, *found.mapped())).steps) {
        if (is_key(step.key) && !exists(cache_.path(Part::entries, step.key))) expected_.push_back(step.key);
      }
    } catch (const Error&) {
      return;  // the entries then come one by one
    }
  }

  const CacheFolder cache_;
  const KeyRing keys_;
  const std::unique_ptr<RemoteStore> store_;
  bool has_keys_ = false;
  Strings expected_;
  std::map<CacheKey, std::optional<std::string>> fetched_;
};

struct Parcel {
  /// Empty for a plan.
  CacheKey entry;
  RemoteObjects objects;
};

/// Says in the assignment's event why there are no objects, if there are none. Whatever we sign is trusted elsewhere,
/// so it is checked first.
Parcel parcel_for(const UploadTask& task, const Assignment& assignment) {
  const CacheFolder cache(assignment.settings.cache_dir);
  const CacheKey& name = assignment.job.key;
  const bool share_sources = assignment.job.destination.takes_sources;
  if (task.is_plan)
    return {"", remote_objects(read_record<Plan>(cache.path(Part::plans, name)).value_or(Plan()), share_sources)};
  cache.look_again(Part::uses, name);
  cache.look_again(Part::entries, name);
  Strings roots = assignment.settings.cache_roots();
  std::erase_if(roots, [](const std::string& root) { return !CacheFolder(root).distrust().empty(); });
  const std::optional<Use> use = find_use(cache, name);
  const std::optional<Entry> entry = use ? code_of(roots, *use) : std::nullopt;
  const std::string reason = entry ? reason_to_stay(*use, *entry, share_sources) : "its entry was evicted first";
  if (reason.empty()) return {entry->key, remote_objects(*use, *entry, share_sources)};
  assignment.event.add_reason("not uploaded: " + reason);
  return {};
}

size_t size_of_code(const Entry& entry) {
  size_t size = entry.binary.size();
  for (const Piece& piece : entry.pieces) size += piece.bytes.size();
  return size;
}

bool has_as_good(RemoteStore& store, const KeyRing& keys, const CacheKey& key, const std::string& ours) {
  const std::optional<std::string> theirs = store.get(key, [] {});
  try {
    return theirs && size_of_code(open_entry(keys.verify(key, *theirs), key)) >= size_of_code(open_entry(ours, key));
  } catch (const Error&) {
    return false;
  }
}

/// Returns a remark, if there is one.
std::string try_out(const Settings& settings) {
  const KeyRing keys(settings.remote.signing_key, settings.remote.trusted_keys);
  const std::unique_ptr<RemoteStore> store = open_remote_store(settings.remote);
  const CacheKey key(64, '0');
  store->get(key, report_progress);
  if (!settings.uploads())
    return store->was_forbidden()
               ? "it answers 403, which counts as a miss, but may also mean that reading is not allowed"
               : "";
  store->put(key, keys.sign(key, ""));
  if (!store->get(key, report_progress)) fail("it takes an upload, but does not give it back");
  return {};
}

}  // namespace

void serve_remote(const Settings& settings) {
  std::optional<Fetcher> fetcher;
  serve_requests([&](std::string_view packed) {
    try {
      const auto request = unpack<RemoteRequest>(packed);
      if (request.key.empty()) return pack(RemoteReply{try_out(settings)});
      if (!fetcher) fetcher.emplace(settings);
      return pack(fetcher->answer(request));
    } catch (const Error& error) {
      const bool needs_user = dynamic_cast<const BadCredentials*>(&error) != nullptr;
      return pack(RemoteReply{.trouble = error.what(), .lasting = true, .needs_user = needs_user});
    }
  });
}

JobReport carry_out(const UploadTask& task, const Assignment& assignment) {
  const Destination& destination = assignment.job.destination;
  // Our own settings lend their secrets only to the very remote that they are for.
  const bool is_ours = name_of_remote(assignment.settings) == destination.remote;
  if (!is_ours && destination.needs_secret)
    return {JobReport::Result::left, "it needs a password or token, so flush with the settings of that remote"};
  RemoteSettings remote = is_ours ? assignment.settings.remote : RemoteSettings{destination.remote};
  remote.expiry = destination.expiry;
  remote.layout = destination.layout;
  remote.certificate = destination.certificate;
  remote.certificate_key = destination.certificate_key;
  remote.timeout = std::max<Duration>(assignment.settings.remote.timeout, 5s);
  if (remote.signing_key.empty() || exists(destination.signing_key)) remote.signing_key = destination.signing_key;
  try {
    const Parcel parcel = parcel_for(task, assignment);
    const CacheKey& key = parcel.entry;
    const RemoteObjects& objects = parcel.objects;
    if (objects.empty()) return {};
    const std::unique_ptr<RemoteStore> store = open_remote_store(remote);
    const KeyRing keys(remote.signing_key, task.unless_there ? remote.trusted_keys : Strings());
    const Duration patience = remote.timeout;
    bool is_there = false;
    if (task.unless_there) with_retries(patience, [&] { is_there = has_as_good(*store, keys, key, objects.at(key)); });
    if (is_there) return {JobReport::Result::skipped};
    const auto upload = [&](const CacheKey& name) {
      with_retries(patience, [&] { store->put(name, keys.sign(name, objects.at(name))); });
    };
    if (objects.contains(key)) upload(key);  // first, since the others point to it
    for (const auto& [name, bytes] : objects) {
      if (name != key) upload(name);
    }
    return {};
  } catch (const Refusal& refusal) {
    assignment.event.add_error(fmt::format("remote: an upload was refused, and is dropped: {}", refusal.what()));
    return {JobReport::Result::failed, refusal.what()};
  } catch (const Error& error) {
    assignment.event.add_error(fmt::format("remote: uploading failed, and will be tried again: {}", error.what()));
    return {.result = JobReport::Result::left,
            .note = fmt::format("uploading failed: {}", error.what()),
            .may_pass = dynamic_cast<const Stumble*>(&error) != nullptr};
  }
}

}  // namespace clkiln
