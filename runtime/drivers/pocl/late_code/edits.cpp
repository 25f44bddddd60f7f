#include "runtime/drivers/pocl/late_code/edits.h"

#include <algorithm>
#include "runtime/drivers/pocl/binary.h"
#include "runtime/drivers/pocl/bitcode.h"
#include "runtime/drivers/pocl/late_code/kernels_probe.h"
#include "runtime/drivers/pocl/late_code/launch_queue.h"
#include "runtime/pipeline/cutting_off.h"
#include "runtime/pipeline/sharing_out.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/system.h"

namespace clkiln::pocl {
namespace {

/// For each kernel, a digest of the part of `bytes` that the PoCL at `library` compiles it from. Throws Error if that
/// cannot be bounded.
KernelFamilies inputs_of_kernels(std::string_view bytes, const Recipe& recipe, const std::string& library) {
  const PoclBinary binary(bytes);
  Strings names;
  for (const PoclBinary::Kernel& kernel : binary.kernels) names.emplace_back(kernel.name);
  if (names.empty() || binary.bitcode.empty()) return {};
  // PoCL looks for this in the whole string, to which it has added the variable's value.
  const bool is_off = contains(recipe.options + variable("POCL_EXTRA_BUILD_FLAGS"), "-cl-opt-disable");
  const Optimiser optimiser = is_off ? Optimiser::is_off : Optimiser::runs;
  const Strings digests = digests_of_kernels(text_of_bitcode(binary.bitcode, library, optimiser), names, optimiser);
  KernelFamilies families;
  for (size_t i = 0; i < names.size(); ++i) families.push_back({names[i], digests[i]});
  return families;
}

/// In the order in which they came, if that is known.
Strings launches_of(const Runtime& runtime, const Owner& owner, const Entry& entry) {
  std::optional<Use> use = read_use(runtime.cache.folder(), name_of_use(entry.key, owner));
  if (!use) use = any_use_of(runtime.settings.cache_roots(), entry.key);
  Strings launches;
  const auto add = [&](const std::string& piece) {
    std::string launch = pocl::launch_of_piece(piece);
    if (!launch.empty() && launch != any_launch && std::ranges::count(launches, launch) == 0)
      launches.push_back(std::move(launch));
  };
  for (const UsedPiece& piece : use ? use->pieces : std::vector<UsedPiece>()) add(piece.name);
  for (const Piece& piece : entry.pieces) add(piece.name);
  return launches;
}

}  // namespace

KernelFamilies kernel_families_of(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry) {
  const Driver& driver = keyed.request.driver();
  try {
    KernelFamilies families = inputs_of_kernels(entry.binary, keyed.request->recipe, driver.library);
    if (families.empty() || !compiles_kernels_apart(runtime, keyed.request->context, keyed.request->devices[index]))
      return {};
    const std::string other_inputs = digest_of_back_end_inputs(keyed, index);
    for (KernelFamily& one : families) one.family = digest(other_inputs + one.family);
    return families;
  } catch (const Error&) {
    return {};  // all of its kernels are compiled
  }
}

Record meet_earlier_build(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry,
                          const CacheKey& earlier, Event& event) {
  if (entry.kernel_families.empty() || !is_key(earlier) || keyed.policy.mode == Mode::refresh) return nullptr;
  Event unheard;
  std::optional<Entry> found = runtime.cache.find(earlier, unheard).entry;
  if (!found && keyed.policy.uses_remote) found = runtime.cache.fetch(earlier, "", unheard).entry;
  if (!found) return nullptr;
  Record before = std::make_shared<const Entry>(std::move(*found));
  Strings changed;
  for (const KernelFamily& one : entry.kernel_families) {
    if (std::ranges::count(before->kernel_families, one.family, &KernelFamily::family) == 0)
      changed.push_back(one.kernel);
  }
  const size_t all = entry.kernel_families.size();
  if (changed.size() == all) return before;
  keyed.shelves[index]->take_from(before);
  event.add_reason(changed.empty()
                       ? std::string(cut_off_reason)
                       : fmt::format("{} of {} kernels changed: {}", changed.size(), all, first_few(changed)));
  return before;
}

void offer_known_launches(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry,
                          const Entry& before) {
  // What one run builds twice is a variant, which is seldom launched in the same way.
  if (!may_have_workers(runtime, keyed) || are_of_one_run(before.made_in, runtime.trail.name())) return;
  const BuildRequest& request = keyed.request;
  Strings launches = launches_of(runtime, keyed.owner, before);
  std::erase_if(launches,
                [&](const std::string& launch) { return keyed.shelves[index]->find(piece_for(launch)).has_value(); });
  if (launches.empty()) return;
  // The application begins with the first, and compiles for itself what is not there yet.
  std::ranges::reverse(launches);
  const unsigned workers = workers_beside_thread(launches.size());
  const LaunchTask task{entry.key, request->devices[index].identity, request->recipe.options,
                        groups_of(launches, workers + 1)};
  runtime.side_builds.offer(task, request.driver(), workers);
}

}  // namespace clkiln::pocl
