#include "tools/lib/upkeep/forgetting.h"

#include <set>

#include "instruments/timing/profile.h"
#include "runtime/cache/journal/history.h"
#include "runtime/cache/store/aliases.h"
#include "runtime/cache/store/traces.h"
#include "runtime/jobs/trail.h"
#include "runtime/support/envelope.h"
#include "tools/lib/upkeep/all_uses.h"
#include "tools/lib/upkeep/eviction.h"
#include "tools/lib/upkeep/journal_sums.h"
#include "tools/lib/upkeep/opening_jobs.h"
#include "tools/lib/upkeep/stored_files.h"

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
      const bool is_upload = std::holds_alternative<UploadTask>(job.task);
      return is_theirs(is_upload ? find_use(cache_, job.key).value_or(Use()).owner.application
                                 : job.event().application);
    } catch (const Error&) {
      return false;
    }
  }

  void choose_uses(const Spared& spared) {
    uint64_t bytes = 0;
    for (DatedUse& dated : all_uses(cache_)) {
      Use& use = dated.use;
      const bool is_candidate = is_theirs(use.owner.application);
      if (is_candidate) bytes += size_of_code(use);
      const bool goes = is_candidate && (dated.used_at < spared.since || bytes > spared.bytes);
      if (goes) {
        doomed.push_back({.key = use.name, .part = Part::uses});
        left_entries_.insert(use.entry);
        continue;
      }
      if (is_candidate) spares_any = true;
      staying_names_.insert(use.name);
      for (const UsedPiece& piece : use.pieces) staying_names_.insert(piece.key);
      staying_uses_[use.entry].push_back(std::move(use));
    }
  }

  /// Nothing tells whose an entry or a piece is that no use lists. Those go too.
  void choose_code() {
    for (const StoredFile& file : stored_files(cache_, Part::entries)) {
      const bool may_be_theirs = left_entries_.contains(file.key) || (!spares_any && has_unknown_maker(file.key));
      if (may_be_theirs && !is_as_others_would_make_it(file.key)) doom(file);
    }
    for (const StoredFile& file : stored_files(cache_, Part::pieces)) {
      if (!staying_names_.contains(file.key)) doomed.push_back(file);
    }
  }

  void choose_records() {
    for (const StoredFile& file : stored_files(cache_, Part::recipes)) {
      const auto stored = read<StoredRecipe>(file);
      if (!stored) continue;
      const bool is_spared = spares_any && staying_names_.contains(file.key);
      sort_recipe(file, stored->recipe, is_theirs(stored->owner.application) && !is_spared);
    }
    for (const StoredFile& file : stored_files(cache_, Part::failures)) {
      if (const auto failed = read<FailedBuild>(file))
        sort_recipe(file, failed->stored.recipe, !spares_any && is_theirs(failed->stored.owner.application));
    }
    for (const StoredFile& file : stored_files(cache_, Part::plans)) {
      const Plan plan = read<Plan>(file).value_or(Plan());
      const bool goes = !spares_any && is_theirs(plan.owner.application);
      if (goes) doomed.push_back(file);
      std::set<std::string>& needs = goes ? their_needs_ : other_needs_;
      for (const PlanStep& step : plan.steps) add_needs(step.recipe, needs);
      needs.merge(identities_in(plan));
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
      if (doomed_keys_.contains(read<BinaryOrigin>(file).value_or(BinaryOrigin()).recipe)) doomed.push_back(file);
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

  uint64_t size_of_code(const Use& use) const {
    uint64_t size = status_of(cache_.path(Part::entries, use.entry)).value_or(FileStatus()).size;
    for (const UsedPiece& piece : use.pieces)
      size += status_of(cache_.path(Part::pieces, piece.key)).value_or(FileStatus()).size;
    return size;
  }

  /// A guess may have come from anybody's plan.
  bool has_unknown_maker(const CacheKey& key) const {
    try {
      return !staying_uses_.contains(key) || read_heading(cache_, key).value_or(EntryHeading()).is_guess;
    } catch (const Error&) {
      return false;
    }
  }

  /// An entry of version 1 never is, since it holds the name of its maker.
  bool is_as_others_would_make_it(const CacheKey& key) {
    if (find_use(cache_, key) && !staying_names_.contains(key)) return false;
    try {
      const Entry entry = read_entry(cache_, key).value_or(Entry());
      return std::ranges::any_of(staying_uses_[key], [&](const Use& use) { return is_as_made_by(entry, use); });
    } catch (const Error&) {
      return false;
    }
  }

  void doom(const StoredFile& file) {
    doomed.push_back(file);
    doomed_keys_.insert(file.key);
  }

  void sort_recipe(const StoredFile& file, const Recipe& recipe, bool goes) {
    if (goes) doom(file);
    add_needs(recipe, goes ? their_needs_ : other_needs_);
  }

  const CacheFolder& cache_;
  const std::string& applications_;
  /// Of uses and pieces.
  std::set<CacheKey> staying_names_;
  /// By entry.
  std::map<CacheKey, std::vector<Use>> staying_uses_;
  /// Those that lose a use.
  std::set<CacheKey> left_entries_;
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
  forgetting.choose_uses(spared);
  if (spared.bytes > 0 && !forgetting.spares_any) return forget(cache, applications);
  forgetting.choose_code();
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
