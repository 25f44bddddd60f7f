#include "tools/lib/machine/target_search.h"

#include <algorithm>

#include "runtime/cache/worker_process.h"
#include "runtime/drivers/intel_gpu/row.h"
#include "runtime/drivers/nvidia/compiler.h"
#include "runtime/drivers/variables.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/helper.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/system.h"
#include "runtime/support/source_digest.h"
#include "tools/lib/binaries/intel_gpu/archive.h"
#include "tools/lib/binaries/intel_gpu/targets.h"
#include "tools/lib/binaries/reading.h"

namespace clkiln {
namespace {

/// The current one first.
Strings installed_oclocs() {
  Strings paths;
  for (const char* name : {"libocloc.so", "libocloc_legacy1.so"}) {
    if (const Strings found = library_candidates(name); !found.empty()) paths.push_back(found[0]);
  }
  return paths;
}

/// The answer is remembered for as long as the packages stay the same.
OclocReply reply_to(const Settings& settings, const OclocRequest& request) {
  Strings files{request.library};
  for (const std::string& name : strings_of(intel_gpu_row.compiler.loaded_later))
    std::ranges::copy(library_candidates(name), std::back_inserter(files));
  std::string versions = pack(request).append(source_digest());
  for (const std::string& file : files) {
    if (const auto status = status_of(file)) versions += status->version();
  }
  const CacheFolder cache(settings.cache_dir);
  const bool remembers = settings.mode != Mode::off && cache.prepare().empty();
  if (auto known = remembers ? read_record<OclocReply>(cache.path(Part::drivers, digest(versions))) : std::nullopt)
    return *known;
  // A name means the same GPU in any environment.
  Strings variables = worker_environment(cache);
  for (const std::string& entry : code_variables(intel_gpu_row.environment, variables)) std::erase(variables, entry);
  OclocReply reply;
  try {
    Patience patience{settings.igc_timeout, settings.igc_timeout};
    Helper helper({{worker_path(), "ocloc"}, variables}, Helper::Kinship::detached);
    reply = unpack<OclocReply>(helper.ask(pack(request), patience));
  } catch (const Error& error) {
    reply.trouble = fmt::format("ocloc {}", error.what());
  }
  if (remembers && reply.trouble.empty()) cache.try_write(Part::drivers, digest(versions), seal(reply));
  return reply;
}

/// Whether IGC is one whose drivers read patch tokens, as far as its file names tell.
bool may_be_early() { return library_candidates("libigc.so.2").empty(); }

}  // namespace

std::vector<Target> find_targets(const Settings& settings, const std::string& name) {
  if (nvidia::is_name_of_target(name)) return {nvidia::target_named(name)};
  constexpr uint32_t first_zebin_release = 23;
  const std::optional<Target> early = may_be_early() ? intel::early_target(name) : std::nullopt;
  const Strings oclocs = installed_oclocs();
  std::string trouble;
  for (const std::string& library : oclocs) {
    if (early && reply_to(settings, {library}).release < first_zebin_release) break;
    OclocReply reply = reply_to(settings, {library, name});
    for (Target& member : reply.targets) {
      if (reply.release < first_zebin_release && may_be_early())
        member = intel::early_target(member.name).value_or(member);
    }
    if (!reply.targets.empty()) return std::move(reply.targets);
    if (trouble.empty()) trouble = reply.trouble;
  }
  if (early) return {*early};
  if (!trouble.empty()) fail("--target {}: {}", name, trouble);
  const Strings names = known_target_names(settings);
  fail("there is no target {}; there are {}{}", name, names.empty() ? "none" : join(names, ", "),
       oclocs.empty() ? "; Intel's newer GPUs need the package intel-ocloc" : "");
}

Strings known_target_names(const Settings& settings) {
  Strings names = may_be_early() ? intel::early_target_names() : Strings();
  for (const std::string& library : installed_oclocs()) {
    for (const std::string& name : reply_to(settings, {library}).names) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

std::string version_of_nvidias_compiler() {
  try {
    return nvidia::Libraries::installed().version();
  } catch (const Error&) {
    return {};  // `--target sm_90` says what is missing
  }
}

bool is_for_igc(const Target& target) { return !target.needs_driver() && !nvidia::is_name_of_target(target.name); }

bool is_same_chip(const Target& one, const Target& other) {
  constexpr int revision_bits = 14;
  const auto chip = [](const Target& target) {
    const uint64_t ip_version = target.fact("RenderBlockID");
    return ip_version != 0 ? ip_version >> revision_bits : target.fact("ProductFamily");
  };
  return chip(one) != 0 && chip(one) == chip(other);
}

std::string archive_of(const std::vector<std::pair<Target, std::string>>& binaries) {
  BinaryParts members;
  for (const auto& [target, binary] : binaries) members.emplace_back(intel::member_name(target), binary);
  return intel::write_archive(members);
}

}  // namespace clkiln
