#include "runtime/jobs/trail.h"

#include <algorithm>

#include "runtime/jobs/job_environment.h"
#include "runtime/jobs/planning.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/rules.h"

namespace clkiln {
namespace {

// No nested braces: if an allocation fails after them, GCC 12 destroys their members twice.
TrailRecord step_record(TrailRecord::What what, const CacheKey& key, const KeyInputs& key_inputs,
                        const Recipe& recipe) {
  TrailRecord record{what, key, program_identity(key_inputs)};
  record.asked.options = recipe.options;
  return record;
}

}  // namespace

void Trail::forget_parents_run() {
  if (!name_.empty() && !fork_.has_forked()) return;
  fork_ = {};
  name_ = new_run_name();
  first_key_.clear();
  keys_.clear();
  sources_.clear();
  unwritten_.clear();
  has_file_ = false;
}

std::string Trail::name() {
  const std::lock_guard lock(mutex_);
  forget_parents_run();
  return name_;
}

CacheKey Trail::first_key_or(const CacheKey& key) {
  const std::lock_guard lock(mutex_);
  forget_parents_run();
  if (first_key_.empty()) first_key_ = key;
  return settings_.build_ahead ? first_key_ : "";
}

bool Trail::add(TrailRecord record) {
  forget_parents_run();
  if (!settings_.build_ahead || settings_.mode != Mode::on) return false;
  if (keys_.size() == most_plan_steps || keys_.contains(record.key)) return false;
  keys_.insert(record.key);
  unwritten_.push_back(std::move(record));
  return true;
}

TrailRecord Trail::start_record() const {
  const Owner owner = owner_of_this_process(settings_);
  return {.name = owner.application,
          .origin = Origin::of_this_process(),
          .destination = spool_.destination(),
          .may_be_uploaded = !settings_.keeps_builds_here(),
          .program = owner.program};
}

void Trail::write() {
  std::string bytes = has_file_ ? "" : seal(start_record());
  for (const TrailRecord& record : std::exchange(unwritten_, {})) bytes += seal(record);
  try {
    CacheFolder(settings_.cache_dir).append(Part::runs, name_, bytes);
    has_file_ = true;
  } catch (const Error&) {
    return;  // the run has no plan then
  }
}

bool Trail::has_lead(const std::string& identity) const {
  return exists(CacheFolder(settings_.cache_dir).path(Part::leads, identity));
}

bool Trail::may_have_lead(const std::string& identity) const {
  return !identity.empty() && (!settings_.remote.url.empty() || has_lead(identity));
}

bool Trail::holds(const CacheKey& key) {
  const std::lock_guard lock(mutex_);
  return keys_.contains(key);
}

void Trail::add_hit(const CacheKey& key, const KeyInputs& key_inputs, const Recipe& recipe, bool was_built_ahead) {
  TrailRecord record = step_record(TrailRecord::What::hit, key, key_inputs, recipe);
  record.was_built_ahead = was_built_ahead;
  const std::lock_guard lock(mutex_);
  const bool is_added = add(std::move(record));
  if (is_added && has_file_) write();
}

void Trail::add_miss(const CacheKey& key, const Event& event, const KeyInputs& key_inputs, const Recipe& recipe,
                     const Driver& driver, std::vector<DeviceDescription> devices, unsigned width) {
  TrailRecord record = step_record(TrailRecord::What::miss, key, key_inputs, recipe);
  record.name = event.label;
  record.lasting_identity = lasting_identity(event.application, event.label);
  record.asked.folder = recipe.folder;
  record.environment = storable(environment_of(driver));
  const std::string unstored_values = unstored_values_of(record.environment);
  record.width = width;
  for (const DeviceDescription& device : devices) record.devices.push_back(device.identity);
  record.descriptions = std::move(devices);
  const bool may_guess = width > 0 && !record.identity.empty();
  const bool may_be_edit = may_guess && !has_lead(record.identity) && may_have_lead(record.lasting_identity);
  const bool may_have_plan = may_be_edit || (may_guess && may_have_lead(record.identity));
  const std::lock_guard lock(mutex_);
  // Nobody edits more at once. A generator may give any number of sources the same name.
  constexpr size_t most_edits = 16;
  forget_parents_run();
  if (may_be_edit && sources_.size() < most_edits && sources_.insert(record.identity).second)
    record.asked.sources = recipe.sources;
  const bool is_added = add(std::move(record));
  const bool may_stay_alone = !may_have_plan && keys_.size() == 1;  // a run of one step gets no plan
  if (!is_added || may_stay_alone) return;
  write();
  try {
    if (may_have_plan && has_file_) spool_.wake_finisher(unstored_values);
  } catch (const Error&) {
    return;  // the application builds all by itself
  }
}

std::vector<TrailRecord> Trail::take_all_records() {
  std::vector<TrailRecord> records;
  if (has_file_) {
    const std::string path = CacheFolder(settings_.cache_dir).path(Part::runs, name_);
    const std::string bytes = read_file(path);
    remove_file(path);  // which ends the guesses
    for (const std::string& payload : unseal_all(TrailRecord::kind, bytes))
      records.push_back(unpack<TrailRecord>(payload));
  } else {
    records.push_back(start_record());
  }
  std::ranges::move(std::exchange(unwritten_, {}), std::back_inserter(records));
  return records;
}

void Trail::end() noexcept {
  try {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || fork_.has_forked() || (!has_file_ && keys_.size() < 2)) return;
    const CacheFolder cache(settings_.cache_dir);
    const CacheKey plan = plan_name(owner_of_this_process(settings_), {keys_.begin(), keys_.end()});
    if (!has_file_ && touch(cache.path(Part::plans, plan))) return;  // its time is that of its last use
    if (!cache.distrust().empty()) return;
    const std::vector<TrailRecord> records = take_all_records();
    // Otherwise `clear` has removed its start.
    if (!records.empty() && records[0].what == TrailRecord::What::start) record_run(settings_, spool_, name_, records);
  } catch (const std::exception&) {
    return;  // the next run tries again
  }
}

}  // namespace clkiln
