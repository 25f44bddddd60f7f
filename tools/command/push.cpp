#include <set>

#include "runtime/support/envelope.h"
#include "runtime/support/os/streams.h"
#include "tools/command/output.h"
#include "tools/command/progress.h"
#include "tools/command/subcommand.h"
#include "tools/lib/scheduling/scheduler.h"
#include "tools/lib/transfer/outgoing.h"
#include "tools/lib/transfer/own_code.h"
#include "tools/lib/upkeep/all_uses.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {
namespace {

struct PushOptions {
  std::string application;
  bool dry_run = false;
};

struct Upload {
  CacheKey key;
  bool with_sources = false;
};

struct PushSelection {
  std::vector<Upload> entries;
  /// Those under which the remote gets them.
  std::set<CacheKey> keys;
  std::vector<Upload> plans;
  /// What is to go, as a table.
  std::vector<Strings> rows;
  /// How many entries stay here, for each reason.
  std::map<std::string, size_t> left_out;
};

void select_use(const Settings& settings, const Use& use, PushSelection& selection) {
  std::optional<Entry> entry;
  try {
    entry = code_of({settings.cache_dir}, use);
  } catch (const Error& error) {
    ++selection.left_out[error.what()];
  }
  if (!entry) return;
  const Permission permission = permission_for(settings, use, entry->device);
  const std::string reason =
      permission.may_leave ? reason_to_stay(use, *entry, permission.with_sources) : "a rule keeps it here";
  if (!reason.empty()) {
    ++selection.left_out[reason];
  } else if (selection.keys.insert(use.key).second) {
    selection.entries.push_back({use.name, permission.with_sources});
    selection.rows.push_back({use.entry.substr(0, 16), use.owner.application, entry->label, entry->options});
  }
}

PushSelection select_for_push(const Settings& settings, const PushOptions& given) {
  const CacheFolder cache = open_cache(settings);
  PushSelection selection;
  std::set<CacheKey> used;
  for (const DatedUse& dated : all_uses(cache)) {
    used.insert(dated.use.entry);
    if (is_chosen(given.application, dated.use.owner.application)) select_use(settings, dated.use, selection);
  }
  for (const StoredFile& file :
       given.application.empty() ? stored_files(cache, Part::entries) : std::vector<StoredFile>()) {
    if (!used.contains(file.key)) ++selection.left_out["it is a guess that no application has used"];
  }
  for (const StoredFile& file : stored_files(cache, Part::plans)) {
    const auto plan = read_record<Plan>(cache.path(Part::plans, file.key));
    if (!plan || !plan->may_be_uploaded || !is_chosen(given.application, plan->owner.application)) continue;
    const Permission permission = permission_for(settings, *plan);
    if (!permission.may_leave) continue;
    selection.plans.push_back({file.key, permission.with_sources});
    selection.rows.push_back({file.key.substr(0, 16), plan->owner.application,
                              permission.with_sources ? "a plan, with its sources" : "the keys of a plan"});
  }
  return selection;
}

void tell_of_left_out(const PushSelection& selection) {
  for (const auto& [reason, count] : selection.left_out) fmt::print("{} left out: {}\n", count, reason);
}

int show_push(const Settings& settings, const PushOptions& given) {
  const PushSelection selection = select_for_push(settings, given);
  print_table(selection.rows);
  fmt::print("{} entries and {} plans would be uploaded, unless the remote has them\n", selection.entries.size(),
             selection.plans.size());
  tell_of_left_out(selection);
  return 0;
}

int push(const Settings& settings, const PushOptions& given) {
  using Result = JobReport::Result;
  if (settings.remote.url.empty()) fail("remote: there is none to push to");
  if (settings.remote.signing_key.empty()) fail("signing_key: there is none, and a remote takes only signed entries");
  if (settings.keeps_builds_here()) fail("nothing is uploaded while the settings cannot be read");
  if (!settings.uploads()) fail("mode: it lets nothing be uploaded");
  flush_with_progress(settings);
  const PushSelection selection = select_for_push(settings, given);
  constexpr unsigned connections = 8;
  Scheduler scheduler(settings, connections);
  std::map<Result, size_t> counts;
  const auto upload = [&](const Upload& one, UploadTask task) {
    Destination destination = destination_of(settings);
    destination.takes_sources = one.with_sources;
    scheduler.add(make_job(one.key, task, {}, destination), [&counts, task, key = one.key](const JobReport& report) {
      if (report.result == Result::failed) warn(fmt::format("{} is not uploaded: {}", key.substr(0, 16), report.note));
      if (!task.is_plan || report.result == Result::failed) ++counts[report.result];
    });
  };
  for (const Upload& one : selection.entries) upload(one, {.unless_there = true});
  for (const Upload& one : selection.plans) upload(one, {.is_plan = true});
  scheduler.on_progress = progress_bar("uploading");
  scheduler.run();
  fmt::print("{} entries uploaded, {} there already, {} refused\n", counts[Result::done], counts[Result::skipped],
             counts[Result::failed]);
  tell_of_left_out(selection);
  for (const auto& [remote, reason] : scheduler.failed_uploads()) fail("{}: {}", remote, reason);
  return counts[Result::failed] == 0 ? 0 : 1;
}

}  // namespace

Work push_command(CLI::App& app) {
  const auto given = std::make_shared<PushOptions>();
  app.add_option("--application", given->application, "Only what this application built; a shell pattern");
  app.add_flag("--dry-run", given->dry_run, "List what would be uploaded, and send nothing");
  return [given](const Settings& settings, const Strings&) {
    return given->dry_run ? show_push(settings, *given) : push(settings, *given);
  };
}

}  // namespace clkiln
