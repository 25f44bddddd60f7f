#include "runtime/drivers/mesa/late_code/mesa_files.h"

#include <algorithm>
#include "runtime/cache/key/proof.h"
#include "runtime/drivers/late_code/list.h"
#include "runtime/pipeline/cutting_off.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/resources.h"

namespace clkiln {
namespace {

bool may_patch_driver_of(Runtime& runtime, const Device& device) {
  const std::string proof = proof_for_own_files(device);
  return proof.empty() || runtime.settings.unknown_drivers ||
         (runtime.cache.usable() && exists(runtime.cache.folder().path(Part::proofs, proof)));
}

void ask_for_start_files(Runtime& runtime, const Driver& driver) {
  // The names of llvmpipe's files depend on the number of cores.
  const CacheKey name = digest(fmt::format("start {} {}", driver.build, available_resources().cores));
  if (exists(runtime.cache.folder().path(Part::starts, name)) || runtime.spool.holds(name)) return;
  runtime.spool.add(name, StartTask{folder_of_own_files(driver.row->own_files, driver.variables_at_start)}, driver);
}

/// What the step's lookups are to be charged to.
std::shared_ptr<ProgramFiles> watch_driver_files(Runtime& runtime, const KeyedRequest& keyed, Event& event) {
  const BuildRequest& request = keyed.request;
  const OwnFiles& rules = request.row().own_files;
  if (!runtime.sees_all_launches) return nullptr;
  if (!keyed.inputs) return std::make_shared<ProgramFiles>(std::make_shared<Shelf>(Shelf::Terms{{""}}));  // nobody's
  try {
    if (!std::ranges::all_of(request->devices, [&](const Device& one) { return may_patch_driver_of(runtime, one); }))
      fail("`clkiln doctor` has not passed on this device and version");
    watch_own_files(rules, request.driver().files);
  } catch (const Error& error) {
    event.add_reason(fmt::format("the driver's own files cannot be watched: {}", error.what()));
    return nullptr;
  }
  keyed.shelves[0]->open({.family = digest_of_back_end_inputs(keyed, 0)});
  return std::make_shared<ProgramFiles>(keyed.shelves[0]);
}

/// It may outlast its program's state.
struct Attention {
  explicit Attention(std::shared_ptr<ProgramFiles> attended) : files(std::move(attended)) {}
  const std::shared_ptr<ProgramFiles> files;
  const ProgramFiles::Call call{*files};
};

class MesaFiles : public LateCode {
 public:
  MesaFiles(Runtime& runtime, std::shared_ptr<ProgramFiles> watched) : files(std::move(watched)), runtime_(runtime) {}

  std::shared_ptr<void> attend() override { return files ? std::make_shared<Attention>(files) : nullptr; }
  bool comes_with_launches() const override { return files != nullptr; }

  void take_out(const KeyedRequest& keyed, size_t index, Entry& entry) override {
    // The names of the files stand for the code that they were made from, so only the rest counts.
    entry.family = digest_of_back_end_inputs(keyed, index);
    keyed.shelves[index]->open(entry);
    // In a process of ours, no later chance comes to take the files that Mesa is still writing.
    if (files && !keyed.request.is<ApplicationStep>()) wait_for_files(*keyed.shelves[index], 200ms);
  }

  std::shared_ptr<LazyBinary> follow(const KeyedRequest& keyed, size_t index, const Record& /*entry*/, bool is_hit,
                                     Event& event) override {
    if (!files || index > 0 || !keyed.request.is<ApplicationStep>()) return nullptr;
    const OwnFiles& rules = keyed.request.row().own_files;
    if (is_hit) tell_of_slow_hit(rules, event);
    const bool needs_start_files = rules.starts_slowly && keyed.stores && files->has_had_lookups();
    try {
      if (needs_start_files && !runtime_.driver_memory->has_asked_for_start_files.exchange(true))
        ask_for_start_files(runtime_, keyed.request.driver());
    } catch (const Error& trouble) {
      event.add_error(fmt::format("the files for the driver's start are not stored: {}", trouble.what()));
    }
    return nullptr;
  }

  const std::shared_ptr<ProgramFiles> files;

 private:
  /// That happens at the first launch, if Mesa has looked for no file by then.
  void tell_of_slow_hit(const OwnFiles& rules, const Event& hit) {
    Event slow_hit{{}, hit.application, hit.label, hit.device, hit.step, Outcome::background};
    slow_hit.reason = fmt::format(
        "the driver compiled after the hit, since its own cache is off, or has another layout than {} gives",
        *rules.layout_variables.begin());
    files->expect_lookups([&runtime = runtime_, slow_hit]() mutable {
      slow_hit.time = now();
      runtime.note(slow_hit);
    });
  }

  Runtime& runtime_;
};

}  // namespace

std::shared_ptr<LateCode> late_code_of_mesa(Runtime& runtime, const KeyedRequest& keyed, Event& event) {
  return std::make_shared<MesaFiles>(runtime, watch_driver_files(runtime, keyed, event));
}

std::shared_ptr<ProgramFiles> files_of(const LateCode* late_code) {
  const auto* of_mesa = dynamic_cast<const MesaFiles*>(late_code);
  return of_mesa != nullptr ? of_mesa->files : nullptr;
}

}  // namespace clkiln
