#include "tools/lib/replay/rig.h"

#include "runtime/support/hash.h"
#include "runtime/support/os/streams.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/os/terminal.h"
#include "tools/lib/replay/contents.h"
#include "tools/lib/replay/declarations.h"
#include "tools/lib/replay/device_memory.h"
#include "tools/lib/replay/local_guard.h"
#include "tools/lib/replay/spoiling.h"

namespace clkiln {
namespace {

class RefusedLaunch : public Error {
 public:
  using Error::Error;
};

struct OpenDevice {
  explicit OpenDevice(const std::string& name) {
    const DeviceIds all = all_devices(cl);
    for (cl_device_id candidate : all) {
      // A variable of the capture's may change the name.
      const bool fits =
          name.empty() || all.size() == 1 || ask(cl.clGetDeviceInfo, CL_DEVICE_NAME, candidate).text() == name;
      if (id == nullptr && fits) id = candidate;
    }
    if (id == nullptr) fail("the worker does not find the device {}", name);
    context = make_context(cl, {id});
  }

  const Dispatch& cl = open_loader_with_layers();
  cl_device_id id = nullptr;
  OwnedContext context;
};

class Rig {
 public:
  Rig(const OpenDevice& device, const ReplayOrder& order)
      : device_(device),
        cl_(device.cl),
        capture_(read_capture(order.folder)),
        contents_(read_contents(capture_)),
        queue_(cl_, cl_.clCreateCommandQueue(device.context.get(), device.id, CL_QUEUE_PROFILING_ENABLE, nullptr)),
        memory_(cl_, queue_.get(), device.context.get(), device.id, capture_, order.guards_buffers),
        scratch_(order.scratch) {
    for (size_t index = 0; index < capture_.arguments.size(); ++index) {
      if (!capture_.arguments[index].has_content()) continue;
      with_content_.push_back(index);
      if (!scratch_.empty() && exists(order.spoiled_file(index)))
        spoiled_[index] = File::must_open(order.spoiled_file(index)).read_all(UINT64_MAX);
    }
  }

  bool serves(const ReplayOrder& order) const { return !scratch_.empty() && order.scratch == scratch_; }

  ReplayReport check(const ReplayOrder& order) const { return check(order, build(order.variant)); }

  ReplayReport time(const ReplayOrder& order) {
    const std::string name = pack(order.variant);
    ReplayReport report;
    // Some drivers compile only at the first launch.
    if (!timed_.contains(name)) report = check(order, timed_.emplace(name, build(order.variant)).first->second);
    report.nanoseconds = launch(timed_.at(name), {});
    return report;
  }

  ReplayReport spoil(const ReplayOrder& order) {
    const Built original = build({});
    launch(original, {});
    std::map<size_t, TypedArray> usual;
    for (const size_t index : with_content_)
      usual[index] = {contents_.after[index].type, contents_.after[index].shape, memory_.content_of(index)};
    const auto is_as_usual = [&](size_t index) {
      return difference_of(usual.at(index), memory_.content_of(index), rule_of(order, index)).differing == 0;
    };
    const auto launch_with = [&](const std::string& input) {
      Inputs inputs = spoiled_;
      inputs[order.argument] = input;
      launch(original, inputs);
      return SpoiledRun{memory_.content_of(order.argument), std::ranges::all_of(with_content_, is_as_usual)};
    };
    const auto input = spoiled_input(contents_.before.at(order.argument), usual.at(order.argument).bytes, launch_with);
    if (!input) return {};
    replace_file(order.spoiled_file(order.argument), *input);
    spoiled_[order.argument] = *input;
    return {};
  }

  ReplayReport guard_local_memory(Variant variant) const {
    variant.appendix = source_of_guarding_kernel(capture_, variant);
    Built built = build(variant);
    cl_int code = CL_SUCCESS;
    built.kernel = {cl_, cl_.clCreateKernel(built.program.get(), guarding_kernel, &code)};
    check_call(code, "making the kernel that guards local memory");
    memory_.set_arguments_of(built.kernel.get(), variant, size_of_local_guard);
    std::vector<cl_uchar> overruns(capture_.count_of_arguments());
    const OwnedMemory buffer(cl_, cl_.clCreateBuffer(device_.context.get(), CL_MEM_COPY_HOST_PTR, overruns.size(),
                                                     overruns.data(), nullptr));
    const void* handle = buffer.get();
    cl_.clSetKernelArg(built.kernel.get(), overruns.size(), sizeof handle, static_cast<const void*>(&handle));
    launch(built, {});
    check_call(cl_.clEnqueueReadBuffer(queue_.get(), buffer.get(), CL_TRUE, 0, overruns.size(), overruns.data(), 0,
                                       nullptr, nullptr),
               "reading a buffer");
    ReplayReport report;
    for (size_t index = 0; index < overruns.size(); ++index) {
      if (overruns[index] != 0) report.outputs.push_back({.argument = index, .is_overrun = true});
    }
    return report;
  }

  ReplayReport keep_outputs(const ReplayOrder& order) const {
    launch(build(order.variant), {});
    for (const size_t index : with_content_) replace_file(order.output_file(index), memory_.content_of(index));
    return {};
  }

 private:
  struct Built {
    OwnedProgram program;
    OwnedKernel kernel;
    LaunchShape shape;
  };
  /// Contents that take the place of captured ones, by the indices of their arguments.
  using Inputs = std::map<size_t, std::string>;

  const OutputRule& rule_of(const ReplayOrder& order, size_t index) const {
    return order.rules.empty() ? capture_.arguments[index].rule : order.rules.at(index);
  }

  Built build(const Variant& variant) const {
    const std::string file = path_from(capture_.folder, launch_file);
    Built built{build_steps(cl_, device_.context.get(), device_.id, recipe_of(capture_, variant)), {}, capture_.shape};
    built.kernel = {cl_, cl_.clCreateKernel(built.program.get(), variant.kernel_in(capture_).c_str(), nullptr)};
    if (!built.kernel)
      fail("the program has no kernel {}, which {} names", variant.kernel_in(capture_),
           variant.kernel.empty() ? file : "the variant");
    const auto count = ask(cl_.clGetKernelInfo, CL_KERNEL_NUM_ARGS, built.kernel.get()).as<cl_uint>();
    if (count != capture_.count_of_arguments())
      fail("{} has {} arguments, but the kernel takes {}", file, capture_.count_of_arguments(), count);
    memory_.set_arguments_of(built.kernel.get(), variant);
    Sizes required =
        ask(cl_.clGetKernelWorkGroupInfo, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, built.kernel.get(), device_.id)
            .array<size_t>();
    required.resize(capture_.shape.global.size());
    if (required[0] > 0) built.shape.local = required;
    if (!variant.local.empty()) built.shape.local = variant.local;
    if (!variant.global.empty()) built.shape.global = variant.global;
    return built;
  }

  /// Returns its time.
  uint64_t launch(const Built& built, const Inputs& inputs) const {
    const auto data_of = [](const Sizes& sizes) { return sizes.empty() ? nullptr : sizes.data(); };
    const LaunchShape& shape = built.shape;
    memory_.restore(contents_.before);
    for (const auto& [index, content] : inputs) memory_.put_content(index, content);
    const auto began = std::chrono::steady_clock::now();
    cl_event event = nullptr;
    const cl_int code =
        cl_.clEnqueueNDRangeKernel(queue_.get(), built.kernel.get(), shape.global.size(), data_of(shape.offset),
                                   shape.global.data(), data_of(shape.local), 0, nullptr, &event);
    if (code != CL_SUCCESS)
      throw RefusedLaunch(fmt::format("a launch of {} is refused with {}", shape.text(), describe_code(code)));
    const OwnedEvent owned(cl_, event);
    check_call(cl_.clWaitForEvents(1, &event), "the kernel");
    const uint64_t on_our_clock = (std::chrono::steady_clock::now() - began) / 1ns;
    check_call(cl_.clFinish(queue_.get()), "the kernel");  // by now, all that it prints is out
    const auto start = ask(cl_.clGetEventProfilingInfo, CL_PROFILING_COMMAND_START, event).as<cl_ulong>();
    const auto end = ask(cl_.clGetEventProfilingInfo, CL_PROFILING_COMMAND_END, event).as<cl_ulong>();
    return end > start + 1 ? end - start : on_our_clock;  // Mesa 22 has no clock
  }

  ReplayReport check(const ReplayOrder& order, const Built& built) const {
    ReplayReport report{.local = built.shape.local};
    const auto first_run = [&] { report.nanoseconds = launch(built, spoiled_); };
    if (order.reports_printing)
      report.printed = output_during(first_run, most_printed);
    else
      first_run();
    std::map<size_t, Output> outputs;
    std::map<size_t, uint64_t> first_contents;
    for (const size_t index : with_content_) first_contents[index] = compare(index, rule_of(order, index), outputs);
    const Stopwatch repeating;
    for (uint32_t run = 1; run < order.most_runs && (run < 2 || repeating.elapsed() < 500ms); ++run) {
      report.nanoseconds = std::min(report.nanoseconds, launch(built, spoiled_));
      for (const auto& [index, first] : first_contents) {
        if (compare(index, rule_of(order, index), outputs) != first)
          outputs.try_emplace(index, Output{index}).first->second.varies = true;
      }
    }
    for (const auto& [index, output] : outputs) report.outputs.push_back(output);
    return report;
  }

  /// Keeps the worst of the runs in `outputs`, and returns a checksum of this one's content.
  uint64_t compare(size_t index, const OutputRule& rule, std::map<size_t, Output>& outputs) const {
    const std::string found = memory_.content_of(index);
    const TypedArray& expected = contents_.after[index];
    const bool is_overrun = memory_.is_overrun(index);
    const auto spoiled = spoiled_.find(index);
    const std::string& input = spoiled != spoiled_.end() ? spoiled->second : contents_.before[index].bytes;
    if (!is_overrun && found == expected.bytes && found == input) return checksum(found);
    const ArrayDifference difference = difference_of(expected, found, rule);
    Output& output = outputs.try_emplace(index, Output{index, difference}).first->second;
    if (difference.differing >= output.difference.differing) {
      const size_t size = expected.type.size();
      const uint64_t first = bits_at(found, size, difference.first);
      output.difference = difference;
      output.is_unwritten = difference.differing > 0 && first == bits_at(input, size, difference.first) &&
                            first != bits_at(contents_.before[index].bytes, size, difference.first);
    }
    if (is_overrun) output.is_overrun = true;
    return checksum(found);
  }

  static constexpr size_t most_printed = 1 << 20;

  const OpenDevice& device_;
  const Dispatch& cl_;
  const Capture capture_;
  const Contents contents_;
  const OwnedQueue queue_;
  const DeviceMemory memory_;
  const std::string scratch_;
  std::vector<size_t> with_content_;
  Inputs spoiled_;
  std::map<std::string, Built> timed_;
};

}  // namespace

ReplayReport carry_out_replay(const ReplayOrder& order) {
  using Task = ReplayOrder::Task;
  try {
    static const OpenDevice& device = *new OpenDevice(order.device);
    if (order.task == Task::describe)
      return {.declarations = declarations_of(device.cl, device.context.get(), device.id, read_capture(order.folder))};
    static auto& rig = *new std::optional<Rig>();
    if (!rig || !rig->serves(order)) rig.emplace(device, order);
    if (order.task == Task::time) return rig->time(order);
    if (order.task == Task::spoil) return rig->spoil(order);
    if (order.task == Task::guard_local_memory) return rig->guard_local_memory(order.variant);
    return order.task == Task::keep_outputs ? rig->keep_outputs(order) : rig->check(order);
  } catch (const BuildFailure& failure) {
    return {ReplayReport::Ending::build_failed, failure.what()};
  } catch (const RefusedLaunch& refusal) {
    return {ReplayReport::Ending::refused, refusal.what()};
  } catch (const Error& error) {
    return {ReplayReport::Ending::failed, error.what()};
  }
}

}  // namespace clkiln
