#include "runtime/capture/capturer.h"

#include <algorithm>
#include <thread>

#include "runtime/cache/store/kept_headers.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/disk.h"
#include "runtime/support/os/streams.h"

namespace clkiln {
namespace {

cl_device_id device_of(const Dispatch& cl, cl_command_queue queue) {
  return ask(cl.clGetCommandQueueInfo, CL_QUEUE_DEVICE, queue).as<cl_device_id>();
}

/// Null for code that no step of ours has made.
const Recipe* recipe_of(const Kernel* kernel, cl_device_id device) {
  const DeviceCode* code = kernel != nullptr ? kernel->state().code_of(device) : nullptr;
  return code != nullptr ? code->recipe.get() : nullptr;
}

std::vector<FoundHeader> headers_of_uncached(const Recipe& recipe, const Driver& driver) {
  try {
    return describe(recipe, driver).headers;
  } catch (const Error& error) {
    if (!contains(recipe.text() + recipe.options, "include")) return {};
    fail("its headers cannot be told: {}", error.what());
  }
}

void copy_headers(Runtime& runtime, Recipe& recipe, const Driver& driver, const CacheFolder& copies) {
  if (recipe.step == Step::load) fail("an input of its link came as a binary");
  if (recipe.digest.empty() && recipe.files.empty() && recipe.step != Step::link)
    recipe.files = headers_of_uncached(recipe, driver);
  for (FoundHeader& header : recipe.files) {
    if (header.text || header.is_installed()) continue;
    if (auto text = kept_text(runtime.cache.folder(), recipe, header))
      header.text = std::make_shared<const std::string>(std::move(*text));
  }
  keep_headers(copies, recipe);
  for (Recipe& input : recipe.inputs) copy_headers(runtime, input, driver, copies);
}

Recipe recipe_from_source(Runtime& runtime, const Recipe* recipe) {
  if (recipe == nullptr) fail("clkiln has not seen its program being built");
  try {
    return recipe->language == Language::binary ? source_of_binaries(runtime, *recipe) : *recipe;
  } catch (const Error& error) {
    fail("its program came as a binary, and {}; if the application keeps its compiled kernels, delete those once",
         error.what());
  }
}

Events handles_of(const std::vector<OwnedEvent>& events) {
  Events handles;
  for (const OwnedEvent& event : events) handles.push_back(event.get());
  return handles;
}

}  // namespace

struct Capturer::Pending {
  Capturer& capturer;
  std::string folder;
  StagedLaunch staged;
  std::vector<LiveArgument> arguments;
  Snapshot before;
  Snapshot after;
  bool is_whole = false;
};

Capturer::Capturer(Runtime& runtime, std::string folder)
    : book(runtime.cl),
      runtime_(runtime),
      folder_(std::move(folder)),
      order_(read_record<CaptureOrder>(path_from(folder_, CaptureOrder::file)).value_or(CaptureOrder())) {}

void Capturer::tell_once(std::string_view subject, std::string_view words, std::string_view reason) noexcept {
  try {
    const std::string message = fmt::format("{} {} {}", subject, words, reason);
    const std::lock_guard lock(mutex_);
    if (seen_.insert(message).second) warn(message);
  } catch (const std::exception&) {
    warn(reason);
  }
}

std::string Capturer::claim(const std::string& name, const Kernel* kernel, const Call& call) {
  const auto fits = [&](const std::string& pattern) { return matches(pattern, name); };
  if (has_stopped_ || call.shape.global.empty() || std::ranges::none_of(order_.kernels, fits)) return {};
  const Recipe* recipe = recipe_of(kernel, device_of(runtime_.cl, call.queue));
  const std::string program = recipe == nullptr ? "" : recipe->digest.empty() ? digest(pack(*recipe)) : recipe->digest;
  const std::lock_guard lock(mutex_);
  const uint64_t number = ++launches_by_kernel_[name];
  if (!order_.launches.empty() && !std::ranges::binary_search(order_.launches, number)) return {};
  const std::string which =
      order_.launches.empty() ? call.shape.text() : fmt::format("{} of {}", number, this_process());
  const std::string folder = path_from(folder_, digest(fmt::format("{} {} {}", name, program, which)));
  return seen_.insert(folder).second && make_folder(folder, 0700) ? folder : "";
}

bool Capturer::take_room(const std::vector<LiveArgument>& arguments) {
  constexpr uint64_t unit = 256 << 10;
  uint64_t units = 1;
  for (const LiveArgument& argument : arguments) units += argument.has_content() ? 2 * argument.size / unit : 0;
  // All processes of the run add to the length of one file.
  const std::string gauge = folder_ + "/gauge";
  const bool is_too_much = status_of(gauge).value_or(FileStatus()).size + units > order_.most_bytes / unit;
  const Disk disk = Disk::holding(folder_);
  if (!is_too_much && disk.has_room_for(units * unit)) {
    append_to_file(gauge, std::string(units, '.'));
    return true;
  }
  has_stopped_ = true;
  if (is_too_much)
    tell_once("capturing", "stops, since it would pass --capture-limit", readable_size(order_.most_bytes));
  else
    tell_once("capturing", "stops, since its disk", disk.shortage_in_words());
  return false;
}

std::unique_ptr<Capturer::Pending> Capturer::prepare(const std::string& name, const Kernel* kernel, const Call& call,
                                                     const std::string& folder) {
  const Dispatch& cl = runtime_.cl;
  const Device device = runtime_.identities.identify(device_of(cl, call.queue));
  auto pending = std::make_unique<Pending>(Pending{*this, folder});
  pending->arguments = book.arguments_of(call.handle);
  StagedLaunch& staged = pending->staged;
  staged.recipe = recipe_from_source(runtime_, recipe_of(kernel, device.id));
  if (!take_room(pending->arguments)) return nullptr;
  copy_headers(runtime_, staged.recipe, *device.driver, CacheFolder(folder));
  staged.time = now();
  staged.application = runtime_.owner.application;
  staged.device = device.name;
  staged.driver = device.driver->row->name;
  staged.environment = environment_of(*device.driver);
  staged.kernel = name;
  staged.shape = call.shape;
  staged.arguments.assign(pending->arguments.begin(), pending->arguments.end());
  staged.has_program_variables =
      ask(cl.clGetProgramBuildInfo, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, kernel->state().holder(), device.id)
          .as<size_t>() > 0;
  return pending;
}

std::optional<Capturer::Launched> Capturer::launch(const Kernel* kernel, const Call& call, const Enqueue& enqueue) {
  const Dispatch& cl = runtime_.cl;
  const std::string name = ask(cl.clGetKernelInfo, CL_KERNEL_FUNCTION_NAME, call.handle).text();
  const std::string folder = name.empty() || device_of(cl, call.queue) == nullptr ? "" : claim(name, kernel, call);
  if (folder.empty()) return std::nullopt;
  std::unique_ptr<Pending> pending;
  std::optional<Launched> launched;
  std::vector<OwnedEvent> copies;
  Events all;
  try {
    pending = prepare(name, kernel, call, folder);
    if (pending) {
      all.reserve(2 * pending->arguments.size() + 1);
      pending->before.enqueue(cl, call.queue, pending->arguments, call.awaited, copies);
      cl_event event = nullptr;
      const cl_int code = enqueue(copies.empty() ? call.awaited : handles_of(copies), &event);
      launched = Launched{code, {cl, event}};
      if (code == CL_SUCCESS) pending->after.enqueue(cl, call.queue, pending->arguments, {event}, copies);
      pending->is_whole = code == CL_SUCCESS;
    }
  } catch (const std::exception& trouble) {
    tell_once(name, "is not captured:", trouble.what());
  }
  if (!pending || !pending->is_whole) remove_tree(folder);
  if (launched && launched->code != CL_SUCCESS) {
    const std::lock_guard lock(mutex_);
    seen_.erase(folder);  // the application may try again
  }
  for (const OwnedEvent& copy : copies) all.push_back(copy.get());
  if (launched && launched->event) all.push_back(launched->event.get());
  OwnedEvent end = all.empty() ? OwnedEvent() : save_after(call.queue, all, std::move(pending));
  if (launched) launched->end_of_copies = std::move(end);
  return launched;
}

OwnedEvent Capturer::save_after(cl_command_queue queue, const Events& events, std::unique_ptr<Pending> pending) {
  const auto hear_of_end = [](cl_event /*event*/, cl_int status, void* data) {
    auto* ended = static_cast<Pending*>(data);
    ended->capturer.save(*ended, status == CL_COMPLETE);
    if (status == CL_COMPLETE) delete ended;
  };
  // Unless all copies are known to have ended, the driver may still write into it, so it is never freed.
  Pending* const kept = pending.release();
  cl_event end = nullptr;
  if (runtime_.cl.clEnqueueMarkerWithWaitList(queue, events.size(), events.data(), &end) != CL_SUCCESS) return {};
  ++waiting_;
  if (runtime_.cl.clSetEventCallback(end, CL_COMPLETE, hear_of_end, kept) != CL_SUCCESS) --waiting_;
  return {runtime_.cl, end};
}

void Capturer::write_files(const Pending& pending) {
  for (const auto& [moment, snapshot] : {std::pair{"before", &pending.before}, {"after", &pending.after}}) {
    for (const auto& [index, content] : snapshot->contents_by_index()) {
      if (book.holds_pointer(content)) fail("argument {} holds pointers to SVM", index);
      replace_file(path_from(pending.folder, StagedLaunch::content_file(index, moment)), content, "", 0600);
    }
  }
  replace_file(path_from(pending.folder, StagedLaunch::file), seal(pending.staged));
}

void Capturer::save(const Pending& pending, bool has_succeeded) noexcept {
  ++saving_;
  --waiting_;
  try {
    if (pending.is_whole && !has_succeeded) fail("its launch has failed");
    if (pending.is_whole) write_files(pending);
  } catch (const std::exception& trouble) {
    const auto* refusal = dynamic_cast<const SystemError*>(&trouble);
    if (refusal != nullptr && refusal->is_for_lack_of_room()) has_stopped_ = true;
    remove_tree(pending.folder);
    tell_once(pending.staged.kernel, "is not captured:", trouble.what());
  }
  --saving_;
}

void Capturer::wait_for_saving() const {
  const Stopwatch waited;
  while (process_ == this_process() && ((waiting_ > 0 && waited.elapsed() < 2s) || saving_ > 0))
    std::this_thread::sleep_for(1ms);
}

}  // namespace clkiln
