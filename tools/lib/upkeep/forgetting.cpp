#include "tools/lib/upkeep/forgetting.h"

#include <set>

#include "runtime/cache/journal/history.h"
#include "runtime/cache/journal/profile.h"
#include "runtime/cache/store/aliases.h"
#include "runtime/jobs/trail.h"
#include "runtime/support/envelope.h"
#include "tools/lib/upkeep/eviction.h"
#include "tools/lib/upkeep/journal_sums.h"

namespace clkiln {
namespace {

/// The files that only serve recipes, by their names.
void add_needs(const Recipe& recipe, std::set<std::string>& needs) {
  for (const FoundHeader& header : recipe.files) needs.insert(header.digest());
  // A debug build's source starts by naming its copy.
  const std::string text = recipe.language == Language::opencl_c ? recipe.text() : "";
  const Strings quoted = split(text.substr(0, text.find('\n')), "\"");
  if (text.starts_with("#line 1 ") && quoted.size() > 1) needs.insert(split(name_of(quoted[1]) + ".cl", ".").at(0));
  for (const Recipe& input : recipe.inputs) add_needs(input, needs);
}

class Forgetting {
 public:
  Forgetting(const CacheFolder& cache, const std::string& applications) : cache_(cache), applications_(applications) {}

  bool is_their_work(const StoredFile& file) const {
    try {
      const std::string bytes = read_file(cache_.path(file.part, file.key));
      if (file.part == Part::runs) {
        const Strings records = unseal_all(TrailRecord::kind, bytes);
        return !records.empty() && is_theirs(unpack<TrailRecord>(records[0]).name);
      }
      const Job job = open_job(bytes);
      // The entry of a store job is not there yet.
      const auto* store = std::get_if<StoreTask>(&job.task);
      return is_theirs(store != nullptr ? store->draft.application : application_of_entry(job.key));
    } catch (const Error&) {
      return false;
    }
  }

  void choose_entries(const Spared& spared) {
    uint64_t bytes = 0;
    for (const StoredFile& file : stored_files(cache_, Part::entries)) {
      const bool is_candidate = is_theirs(application_of_entry(file.key));
      if (is_candidate) bytes += file.bytes;
      if (is_candidate && (file.used_at < spared.since || bytes > spared.bytes)) {
        doom(file);
        continue;
      }
      staying_keys_.insert(file.key);
      if (is_candidate) spares_any = true;
    }
  }

  void choose_records() {
    for (const StoredFile& file : stored_files(cache_, Part::recipes)) {
      const auto stored = read<StoredRecipe>(file);
      if (!stored) continue;
      const bool is_spared = spares_any && staying_keys_.contains(file.key);
      sort_recipe(file, stored->recipe, is_theirs(stored->application) && !is_spared);
    }
    for (const StoredFile& file : stored_files(cache_, Part::failures)) {
      if (const auto failed = read<FailedBuild>(file))
        sort_recipe(file, failed->stored.recipe, !spares_any && is_theirs(failed->stored.application));
    }
    for (const StoredFile& file : stored_files(cache_, Part::plans)) {
      const Plan plan = read<Plan>(file).value_or(Plan());
      const bool goes = !spares_any && is_theirs(plan.application);
      if (goes) doomed.push_back(file);
      for (const PlanStep& step : plan.steps) {
        add_needs(step.recipe, goes ? their_needs_ : other_needs_);
        (goes ? their_needs_ : other_needs_).insert(step.identity);
      }
    }
    for (const StoredFile& file : stored_files(cache_, Part::profiles)) {
      if (!spares_any && is_theirs(read<Profile>(file).value_or(Profile()).application)) doomed.push_back(file);
    }
  }

  void choose_what_only_served_those() {
    for (const Part part : {Part::headers, Part::sources, Part::leads}) {
      for (const StoredFile& file : stored_files(cache_, part)) {
        const std::string name = file.key.substr(0, file.key.find('.'));
        // Nothing tells whose a header or a source is once its recipe has been evicted.
        if (!other_needs_.contains(name) && (!spares_any || their_needs_.contains(name))) doomed.push_back(file);
      }
    }
    for (const StoredFile& file : stored_files(cache_, Part::aliases)) {
      if (doomed_keys_.contains(read<Alias>(file).value_or(Alias()).key)) doomed.push_back(file);
    }
    for (const StoredFile& file : stored_files(cache_, Part::origins)) {
      if (doomed_keys_.contains(read<BinaryOrigin>(file).value_or(BinaryOrigin()).key)) doomed.push_back(file);
    }
  }

  std::vector<StoredFile> doomed;
  bool spares_any = false;

 private:
  bool is_theirs(const std::string& application) const {
    return !application.empty() && is_chosen(applications_, application);
  }

  template <typename Record>
  std::optional<Record> read(const StoredFile& file) const {
    return read_record<Record>(cache_.path(file.part, file.key));
  }

  std::string application_of_entry(const CacheKey& key) const {
    try {
      return is_key(key) ? read_heading(cache_, key).value_or(EntryHeading()).application : "";
    } catch (const Error&) {
      return {};
    }
  }

  void doom(const StoredFile& file) {
    doomed.push_back(file);
    if (!staying_keys_.contains(file.key)) doomed_keys_.insert(file.key);
  }

  void sort_recipe(const StoredFile& file, const Recipe& recipe, bool goes) {
    if (goes) doom(file);
    add_needs(recipe, goes ? their_needs_ : other_needs_);
  }

  const CacheFolder& cache_;
  const std::string& applications_;
  std::set<CacheKey> staying_keys_;
  std::set<CacheKey> doomed_keys_;
  std::set<std::string> their_needs_;
  std::set<std::string> other_needs_;
};

}  // namespace

Usage forget(const CacheFolder& cache, const std::string& applications, const Spared& spared) {
  Forgetting forgetting(cache, applications);
  // First, since a job that is running may store an entry.
  if (spared.bytes == 0)
    remove_pending_work(cache, [&](const StoredFile& file) { return forgetting.is_their_work(file); });
  forgetting.choose_entries(spared);
  if (spared.bytes > 0 && !forgetting.spares_any) return forget(cache, applications);
  forgetting.choose_records();
  forgetting.choose_what_only_served_those();
  const Usage removed = remove_files(cache, forgetting.doomed);
  if (!forgetting.spares_any) {
    forget_builds(cache, applications);
    reduce_journal_to_counters(cache, applications);
  }
  evict(cache, UINT64_MAX);  // which only measures
  return removed;
}

}  // namespace clkiln
