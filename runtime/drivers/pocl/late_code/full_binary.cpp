#include "runtime/drivers/pocl/late_code/full_binary.h"

#include "runtime/drivers/pocl/late_code/launch_queue.h"
#include "runtime/pipeline/sharing_out.h"
#include "runtime/support/os/libraries.h"

namespace clkiln::pocl {
namespace {

DriverFiles work_off(const LaunchQueue& queue, const std::vector<Strings>& groups, Duration patience) {
  DriverFiles files;
  std::vector<Strings> of_others;
  for (const Strings& group : groups) {
    std::optional<DriverFiles> made = queue.try_group(group);
    if (made)
      std::ranges::move(*made, std::back_inserter(files));
    else
      of_others.push_back(group);
  }
  for (const Strings& group : of_others)
    std::ranges::move(queue.finish_group(group, patience), std::back_inserter(files));
  return files;
}

std::string switch_against_own_cache() {
  for (const std::string& library : loaded_libraries()) {
    if (contains(library, "/pyopencl/")) return "PYOPENCL_NO_CACHE=1";
    if (matches_any({"libopencv_core*", "cv2.*"}, name_of(library))) return "OPENCV_OPENCL_CACHE_ENABLE=0";
  }
  return {};
}

/// All that it needs of a step that has long ended.
struct Completion {
  Runtime& runtime;
  cl_context context;
  Device device;
  Record lean;
  /// Only its options.
  Recipe recipe;
  std::shared_ptr<PieceShelf> shelf;
  bool may_have_workers;
  bool is_for_application;

  Event new_event() const {
    return {now(), runtime.owner.application, lean->label, lean->device, lean->step, Outcome::background};
  }

  DriverFiles compile(const Strings& launches) const {
    Event event = new_event();
    const LeanProgram program{runtime.cl, context, device.id, lean->binary, recipe.options_pointer()};
    const unsigned workers = may_have_workers ? workers_beside_thread(launches.size() - 1) : 0;
    const std::vector<Strings> groups = groups_of(launches, workers + 1);
    runtime.side_builds.offer({lean->key, device.identity, recipe.options, groups}, *device.driver, workers);
    const LaunchQueue queue{program, *shelf, runtime.cache.folder(), lean->key};
    DriverFiles files = may_have_workers ? work_off(queue, groups, runtime.settings.claim_timeout)
                                         : compile_onto_shelf(program, launches, *shelf);
    Strings kernels;
    for (const std::string& launch : launches) kernels.push_back(folder_of(launch));
    if (is_for_application) {
      event.set_cause(Cause::binary_query);
      event.key = lean->key;
      event.run = runtime.trail.name();
      event.switch_against_query = switch_against_own_cache();
      event.duration = event.stopwatch.elapsed();
    }
    event.add_reason(fmt::format("{} of {} kernels compiled for its binary: {}", launches.size(),
                                 generic_launches(lean->binary).size(), first_few(kernels)));
    runtime.note(event);
    return files;
  }

  std::string operator()() const {
    try {
      return full_binary(lean->binary, *shelf, device.driver->search.source_folder,
                         [this](const Strings& launches) { return compile(launches); });
    } catch (const Error& error) {
      Event event = new_event();
      event.add_error(fmt::format("the application's binary lacks code for launches of any shape: {}", error.what()));
      runtime.note(event);
      return lean->binary;
    }
  }
};

}  // namespace

std::shared_ptr<LazyBinary> lazy_full_binary(Runtime& runtime, const KeyedRequest& keyed, size_t index,
                                             const Record& lean) {
  const BuildRequest& request = keyed.request;
  Recipe recipe;
  recipe.options = request->recipe.options;
  recipe.null_options = request->recipe.null_options;
  const Completion completion{
      runtime, request->context,     request->devices[index],          lean,
      recipe,  keyed.shelves[index], may_have_workers(runtime, keyed), request.is<ApplicationStep>()};
  return std::make_shared<LazyBinary>(completion, lean);
}

}  // namespace clkiln::pocl
