// PoCL compiles each kernel again for each shape of launch, and each result is a piece.
#include <algorithm>
#include "runtime/drivers/late_code/list.h"
#include "runtime/drivers/pocl/binary.h"
#include "runtime/drivers/pocl/late_code/edits.h"
#include "runtime/drivers/pocl/late_code/full_binary.h"
#include "runtime/drivers/pocl/late_code/launch_queue.h"
#include "runtime/jobs/job_environment.h"
#include "runtime/pipeline/using.h"
#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

/// PoCL lists binaries in the order in which a step named the devices, and the devices in their own.
bool names_devices_in_order(const Dispatch& cl, const BuildRequest& request, cl_program program) {
  const DeviceIds named = ids_of(request->devices);
  DeviceIds listed = ask(cl.clGetProgramInfo, CL_PROGRAM_DEVICES, program).array<cl_device_id>();
  std::erase_if(listed, [&](cl_device_id device) { return std::ranges::count(named, device) == 0; });
  return listed == named;
}

std::optional<Strings> lean_binaries(const Dispatch& cl, const BuildRequest& request, cl_program program) {
  if (!names_devices_in_order(cl, request, program)) return std::nullopt;
  Strings binaries;
  for (const Device& device : request->devices) {
    binaries.push_back(pocl::lean_binary(cl, program, device.id));
    if (binaries.back().empty()) return std::nullopt;
  }
  return binaries;
}

/// A worker gets the value of an unnamed variable only by inheriting it, and so not one that has changed since.
bool job_can_build_again(const BuildRequest& request) {
  return with_values_from(environment(), storable(environment_of(request.driver()))).has_value();
}

class LaunchCode : public LateCode {
 public:
  explicit LaunchCode(Runtime& runtime) : runtime_(runtime) {}

  bool comes_with_launches() const override { return true; }

  /// PoCL reads its whole library of built-in functions then. A worker only gains if its binary can be lean.
  bool first_build_is_slow(const KeyedRequest& keyed) const override {
    return pocl::may_leave_code_out(runtime_.cl, {keyed.request->devices[0].id});
  }

  std::optional<Strings> cheap_binaries(const KeyedRequest& keyed, cl_program program) override {
    const BuildRequest& request = keyed.request;
    const bool is_applications = request.is<ApplicationStep>();
    if (!request->recipe.makes_executable() || !(is_applications || request.is<GuessedStep>())) return std::nullopt;
    std::optional<Strings> binaries = lean_binaries(runtime_.cl, request, program);
    if (!binaries && is_applications && job_can_build_again(request)) binaries.emplace(request->devices.size());
    return binaries;
  }

  void take_out(const KeyedRequest& keyed, size_t index, Entry& entry) override {
    const BuildRequest& request = keyed.request;
    Shelf& shelf = *keyed.shelves[index];
    if (request->recipe.makes_executable())
      entry.kernel_families = pocl::kernel_families_of(runtime_, keyed, index, entry);
    shelf.open(entry);
    DriverFiles pieces = pocl::take_pieces_out(runtime_.cl, request->devices[index].id, entry.binary);
    // What an application's binary has comes from PoCL's own cache, and so may be of others' launches.
    if (request.is<ApplicationStep>()) return;
    for (DriverFile& piece : pieces) shelf.add(piece.name, std::move(piece.bytes), 0s);
    if (const auto* guess = request.as<GuessedStep>(); guess != nullptr && lacks_code(entry))
      compile_expected_launches(keyed, index, entry, *guess);
  }

  void learn_from(const CacheKey& earlier, const KeyedRequest& keyed, size_t index, const Entry& entry,
                  Event& event) override {
    if (const Record before = pocl::meet_earlier_build(runtime_, keyed, index, entry, earlier, event))
      pocl::offer_known_launches(runtime_, keyed, index, entry, *before);
  }

  std::shared_ptr<LazyBinary> follow(const KeyedRequest& keyed, size_t index, const Record& entry, bool /*is_hit*/,
                                     Event& /*event*/) override {
    if (launches_add_pieces(keyed))
      pocl::watch_launches(runtime_.cl, keyed.request->devices[index].id, entry->binary, keyed.shelves[index]);
    const bool is_incomplete = keyed.request->recipe.makes_executable() && lacks_code(*entry);
    return is_incomplete ? pocl::lazy_full_binary(runtime_, keyed, index, entry) : nullptr;
  }

 private:
  static bool lacks_code(const Entry& entry) { return is_pocl_binary(entry.binary) && pocl::is_lean(entry.binary); }

  void compile_expected_launches(const KeyedRequest& keyed, size_t index, const Entry& entry,
                                 const GuessedStep& guess) const {
    const BuildRequest& request = keyed.request;
    Shelf& shelf = *keyed.shelves[index];
    Strings launches = guess.needs_generic_code ? pocl::generic_launches(entry.binary) : Strings();
    launches.insert(launches.end(), guess.launch_shapes.begin(), guess.launch_shapes.end());
    std::erase_if(launches, [&](const std::string& launch) { return shelf.note_use(pocl::piece_for(launch)); });
    const pocl::LeanProgram program{runtime_.cl, request->context, request->devices[index].id, entry.binary,
                                    request->recipe.options_pointer()};
    pocl::compile_onto_shelf(program, launches, shelf);
  }

  Runtime& runtime_;
};

}  // namespace

std::shared_ptr<LateCode> late_code_of_pocl(Runtime& runtime) { return std::make_shared<LaunchCode>(runtime); }

}  // namespace clkiln
