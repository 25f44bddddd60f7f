#include "instruments/capture/capturer.h"

#include <algorithm>
#include <thread>

#include "instruments/debugger/traced_binaries.h"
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

OwnedEvent retained(const Dispatch& cl, cl_event event) {
  cl.clRetainEvent(event);
  return {cl, event};
}

OwnedEvent marker_after(const Dispatch& cl, cl_command_queue queue, const Events& events) {
  cl_event marker = nullptr;
  const cl_int code = cl.clEnqueueMarkerWithWaitList(queue, events.size(), events.data(), &marker);
  return {cl, code == CL_SUCCESS ? marker : nullptr};
}

Events handles_of(const std::vector<OwnedEvent>& events, Events handles = {}) {
  for (const OwnedEvent& event : events) handles.push_back(event.get());
  return handles;
}

}  // namespace

struct Capturer::Pending {
  Capturer& capturer;
  std::string folder;
  StagedLaunch staged;
  LiveArguments arguments;
  Snapshot before;
  Snapshot after;
  bool is_whole = false;
  /// Of our commands and the launch. PoCL 3 crashes on cancelling a command whose event was released.
  std::vector<OwnedEvent> events;
  OwnedEvent start;
  /// It is never asked for its status, since Mesa 22 holds its lock while it calls back.
  OwnedEvent end;

  /// After a failure PoCL 3 and Mesa 22 make no callback, and that of PoCL 7 reports success.
  bool has_failed() const {
    return std::ranges::any_of(events, [&](const OwnedEvent& event) {
      return ask(capturer.runtime_.cl.clGetEventInfo, CL_EVENT_COMMAND_EXECUTION_STATUS, event.get()).as<cl_int>() < 0;
    });
  }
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
  drop_cancelled();
  const Recipe* recipe = recipe_of(kernel, device_of(runtime_.cl, call.queue));
  const std::string program = recipe == nullptr ? "" : recipe->digest.empty() ? digest(pack(*recipe)) : recipe->digest;
  const std::lock_guard lock(mutex_);
  const uint64_t number = ++launches_by_kernel_[name];
  const auto holds_it = [&](const LaunchRange& range) { return range.first <= number && number <= range.last; };
  if (!order_.launches.empty() && std::ranges::none_of(order_.launches, holds_it)) return {};
  const std::string which =
      order_.launches.empty() ? call.shape.text() : fmt::format("{} of {}", number, this_process());
  const std::string folder = path_from(folder_, digest(fmt::format("{} {} {}", name, program, which)));
  return seen_.insert(folder).second && make_folder(folder, 0700) ? folder : "";
}

bool Capturer::take_room(uint64_t bytes) {
  constexpr uint64_t unit = 256 << 10;
  const uint64_t units = 1 + 2 * bytes / unit;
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
  uint64_t bytes = 0;
  for (const LiveArgument& argument : pending->arguments.list)
    bytes += argument.has_content() && !argument.is_indirect ? argument.size : 0;
  if (!take_room(bytes)) return nullptr;
  copy_headers(runtime_, staged.recipe, *device.driver, CacheFolder(folder));
  staged.time = now();
  staged.application = runtime_.owner.application;
  staged.device = device.name;
  staged.driver = device.driver->row->name;
  staged.environment = environment_of(*device.driver);
  staged.kernel = name;
  staged.shape = call.shape;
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
  try {
    pending = prepare(name, kernel, call, folder);
    if (pending) {
      std::vector<OwnedEvent>& events = pending->events;
      events.reserve(4 * pending->arguments.list.size() + 2);  // so that no event is lost
      // Intel's CPU runtime cancels only the commands that wait for a failed event themselves, and crashes if one waits
      // for two such. So the launch keeps its own events, and the copies wait for a marker.
      Events start;
      if (!call.awaited.empty()) {
        pending->start = marker_after(cl, call.queue, call.awaited);
        if (!pending->start) fail("the driver refuses its events");
        start.push_back(pending->start.get());
      }
      pending->before.enqueue(cl, call.queue, pending->arguments.list, start, events);
      cl_event event = nullptr;
      const cl_int code = enqueue(handles_of(events, call.awaited), &event);
      launched = Launched{code, {cl, event}};
      if (code == CL_SUCCESS) {
        events.push_back(retained(cl, event));
        pending->after.enqueue(cl, call.queue, pending->arguments.list, {event}, events);
        pending->is_whole = true;
      }
    }
  } catch (const std::exception& trouble) {
    tell_once(name, "is not captured:", trouble.what());
  }
  if (!pending || !pending->is_whole) remove_tree(folder);
  if (launched && launched->code != CL_SUCCESS) allow_another_try(folder);
  OwnedEvent end = pending && !pending->events.empty() ? save_at_end(call.queue, std::move(pending)) : OwnedEvent();
  if (launched) launched->end_of_copies = std::move(end);
  return launched;
}

void Capturer::allow_another_try(const std::string& folder) {
  const std::lock_guard lock(mutex_);
  seen_.erase(folder);
}

OwnedEvent Capturer::save_at_end(cl_command_queue queue, std::unique_ptr<Pending> pending) {
  const Dispatch& cl = runtime_.cl;
  const Events events = handles_of(pending->events);
  // Unless all copies are known to have ended, the driver may still write into it, so it is never freed.
  auto* const kept = new std::shared_ptr<Pending>(std::move(pending));
  const auto hear_of_end = [](cl_event /*event*/, cl_int status, void* data) {
    auto* ended = static_cast<std::shared_ptr<Pending>*>(data);
    if ((*ended)->capturer.save(*ended, status == CL_COMPLETE)) delete ended;
  };
  OwnedEvent end = marker_after(cl, queue, events);
  if (!end) return {};
  (*kept)->end = retained(cl, end.get());
  {
    const std::lock_guard lock(mutex_);
    waiting_.insert(*kept);
  }
  cl.clSetEventCallback(end.get(), CL_COMPLETE, hear_of_end, kept);
  return end;
}

void Capturer::write_files(const Pending& pending) {
  StagedLaunch staged = pending.staged;
  for (const auto& [index, argument] : reached_arguments(pending.arguments, pending.before, pending.after)) {
    if (argument.is_indirect && !take_room(argument.size)) fail("the memory that it points to finds no room");
    const auto write = [&, index = index](std::string_view moment, const Snapshot& snapshot) {
      replace_file(path_from(pending.folder, StagedLaunch::content_file(staged.arguments.size(), moment)),
                   snapshot.content_of(index), "", 0600);
    };
    if (argument.has_content()) {
      write("before", pending.before);
      write("after", pending.after);
    }
    staged.arguments.push_back(argument);
  }
  replace_file(path_from(pending.folder, StagedLaunch::file), seal(staged));
}

bool Capturer::save(const std::shared_ptr<Pending>& pending, bool may_have_succeeded) noexcept {
  std::unique_lock lock(mutex_);
  if (waiting_.erase(pending) == 0) return false;
  ++saving_;
  lock.unlock();
  bool has_succeeded = false;
  try {
    has_succeeded = may_have_succeeded && !pending->has_failed();
    if (pending->is_whole && !has_succeeded) fail("its launch has failed or was cancelled");
    if (pending->is_whole) write_files(*pending);
  } catch (const std::exception& trouble) {
    const auto* refusal = dynamic_cast<const SystemError*>(&trouble);
    if (refusal != nullptr && refusal->is_for_lack_of_room()) has_stopped_ = true;
    remove_tree(pending->folder);
    if (!has_succeeded) allow_another_try(pending->folder);
    tell_once(pending->staged.kernel, "is not captured:", trouble.what());
  }
  --saving_;
  return has_succeeded;
}

void Capturer::drop_cancelled() {
  if (!may_have_cancelled || fork_.has_forked()) return;
  std::unique_lock lock(mutex_);
  const std::set<std::shared_ptr<Pending>> waiting = waiting_;
  lock.unlock();
  for (const std::shared_ptr<Pending>& pending : waiting) {
    if (pending->has_failed()) save(pending, false);
  }
  while (saving_ > 0) std::this_thread::sleep_for(1ms);  // a callback may be doing the same
}

void Capturer::wait_for_saving() {
  const Stopwatch waited;
  const auto is_busy = [&] {
    drop_cancelled();
    const std::lock_guard lock(mutex_);
    return (!waiting_.empty() && waited.elapsed() < 2s) || saving_ > 0;
  };
  while (!fork_.has_forked() && is_busy()) std::this_thread::sleep_for(1ms);
}

}  // namespace clkiln
