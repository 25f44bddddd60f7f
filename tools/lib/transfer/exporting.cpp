#include "tools/lib/transfer/exporting.h"

#include <set>

#include "runtime/cache/store/kept_headers.h"
#include "runtime/cache/store/plan.h"
#include "runtime/cache/store/probe_result.h"
#include "runtime/cache/store/withholding.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/streams.h"
#include "tools/lib/transfer/own_code.h"
#include "tools/lib/upkeep/all_uses.h"
#include "tools/lib/upkeep/start_files.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {
namespace {

void refuse_stored_secrets(const KeyInputs& key_inputs) {
  for (const Fact& fact : follows_todays_rules(key_inputs) ? std::vector<Fact>() : key_inputs.facts) {
    if (fact.about == Fact::About::variable && !is_named_variable(fact.name.substr(0, fact.name.find(' '))))
      fail("an earlier release has stored the value of {} in it", fact.name);
  }
}

class Export {
 public:
  Export(const CacheFolder& cache, const ExportFilter& filter, const MemberSink& sink)
      : cache_(cache), filter_(filter), sink_(sink) {}

  void add_builds() {
    if (!filter_.recipes_only) add_uses();
    if (!filter_.binaries_only) add_each(Part::recipes, &Export::members_of_recipe);
    const bool has_none = count_of(Part::entries) + count_of(Part::recipes) == 0;
    if (has_none && (!filter_.application.empty() || filter_.since != Time()))
      fail("nothing in {} matches --application and --max-age; `clkiln list` shows what is there", cache_.root());
    if (!filter_.binaries_only) add_each(Part::plans, &Export::members_of_plan);
    if (count_of(Part::entries) > 0) add_starts();
  }

  void add_devices() {
    for (const StoredFile& file : stored_files(cache_, Part::probes)) {
      auto probed = read_record<ProbeResult>(cache_.path(Part::probes, file.key));
      if (!probed || probed->target.name.empty()) continue;
      probed->device.variables = storable_variables(probed->device.variables, probed->device.driver_build);
      add({Part::probes, file.key, seal(*probed)});
    }
  }

  Tally tally() {
    return {count_of(Part::entries), count_of(Part::recipes), count_of(Part::probes), count_of(Part::plans)};
  }

 private:
  using Members = std::vector<BundleMember>;

  size_t count_of(Part part) { return added_[part].size(); }

  void add(const BundleMember& member) {
    if (added_[member.part].insert(member.key).second) sink_(member);
  }

  /// Trouble in making the members leaves them out. Trouble in writing them ends the export.
  void add_unless_faulty(const std::string& path, const std::function<Members()>& make) {
    Members members;
    try {
      members = make();
    } catch (const Error& error) {
      warn(fmt::format("{} is left out: {}", path, error.what()));
    }
    for (const BundleMember& member : members) add(member);
  }

  void add_uses() {
    for (const DatedUse& dated : all_uses(cache_)) {
      if (dated.used_at >= filter_.since && is_chosen(filter_.application, dated.use.owner.application))
        add_unless_faulty(cache_.path(Part::entries, dated.use.entry), [&] { return members_of_use(dated); });
    }
  }

  Members members_of_use(const DatedUse& dated) const {
    std::optional<Entry> entry = code_of({cache_.root()}, dated.use);
    if (!entry) return {};
    refuse_stored_secrets(entry->key_inputs);
    if (filter_.binaries_only) {
      if (!follows_todays_rules(entry->key_inputs)) return {};  // it is never served, and nobody has looked into it
      if (entry->holds_source) fail("its binary holds its source");
      entry = with_source_withheld(std::move(*entry));
    }
    const std::vector<Piece> pieces = std::exchange(entry->pieces, {});
    Use use = dated.use;
    use.entry = entry->key;
    use.pieces.clear();
    std::ranges::transform(pieces, std::back_inserter(use.pieces), UsedPiece::of);
    Members members{{Part::uses, name_of_use(use.entry, use.owner), seal_use(use), dated.used_at},
                    {Part::entries, entry->key, seal(*entry), dated.used_at}};
    for (const Piece& piece : pieces) members.push_back({Part::pieces, piece.key(), seal(piece), dated.used_at});
    return members;
  }

  void add_each(Part part, Members (Export::*members_of)(BundleMember) const) {
    for (const StoredFile& file : stored_files(cache_, part)) {
      // The recipe of an entry of version 1 has that entry's name, and is as recent as its last use.
      const auto entry = status_of(cache_.path(Part::entries, file.key));
      const Time used_at = entry ? entry->modified_at : file.used_at;
      if (used_at < filter_.since) continue;
      const std::string path = cache_.path(part, file.key);
      add_unless_faulty(path, [&] {
        const std::string bytes = File::must_open(path).read_all(max_unpacked_size + envelope_header_size);
        return (this->*members_of)({part, file.key, bytes, used_at});
      });
    }
  }

  Members members_of_recipe(BundleMember member) const {
    auto stored = unseal<StoredRecipe>(member.bytes);
    if (!is_chosen(filter_.application, stored.owner.application)) return {};
    refuse_stored_secrets(stored.key_inputs);
    if (const std::optional<Use> use = read_use(cache_, member.key);
        use && exists(cache_.path(Part::entries, use->entry)))
      stored.build_time = read_heading(cache_, use->entry).value_or(EntryHeading()).build_time + use->time_of_pieces();
    member.key = name_of_use(stored.key_inputs.digest(), stored.owner);
    member.bytes = seal(stored);
    Members members{std::move(member)};
    for (const FoundHeader& header : filter_.recipes_only ? stored.recipe.files : std::vector<FoundHeader>()) {
      const std::string key = header.digest();
      if (const auto kept = is_key(key) ? read_record<KeptHeader>(cache_.path(Part::headers, key)) : std::nullopt)
        members.push_back({Part::headers, key, seal(*kept)});
    }
    return members;
  }

  Members members_of_plan(BundleMember member) const {
    if (!is_chosen(filter_.application, unseal<Plan>(member.bytes).owner.application)) return {};
    return {std::move(member)};
  }

  void add_starts() {
    for (const StoredFile& file : stored_files(cache_, Part::starts)) {
      if (const auto start = read_record<StartFiles>(cache_.path(Part::starts, file.key)))
        add({Part::starts, file.key, seal(*start)});
    }
  }

  const CacheFolder& cache_;
  const ExportFilter& filter_;
  const MemberSink& sink_;
  std::map<Part, std::set<CacheKey>> added_;
};

}  // namespace

Tally export_members(const CacheFolder& cache, const ExportFilter& filter, const MemberSink& sink) {
  Export all(cache, filter, sink);
  if (!filter.devices_only) all.add_builds();
  all.add_devices();
  return all.tally();
}

}  // namespace clkiln
