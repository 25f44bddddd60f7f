#include "tools/lib/replay/rig.h"

#include "runtime/support/hash.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/replay/declarations.h"
#include "tools/lib/replay/device_memory.h"

namespace clkiln {
namespace {

class RefusedLaunch : public Error {
 public:
  using Error::Error;
};

struct OpenDevice {
  explicit OpenDevice(const std::string& name) {
    for (cl_device_id candidate : all_devices(cl)) {
      if (id == nullptr && (name.empty() || ask(cl.clGetDeviceInfo, CL_DEVICE_NAME, candidate).text() == name))
        id = candidate;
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
        memory_(cl_, queue_.get(), device.context.get(), device.id, capture_, order.guards_buffers) {}

  ReplayReport check(const ReplayOrder& order) const {
    const Built built = build(order.variant);
    ReplayReport report{.nanoseconds = launch(built)};
    std::map<size_t, Output> outputs;
    std::map<size_t, uint64_t> first_contents;
    for (size_t index = 0; index < capture_.arguments.size(); ++index) {
      if (capture_.arguments[index].has_content()) first_contents[index] = compare(index, order.tolerance, outputs);
    }
    const Stopwatch repeating;
    for (uint32_t run = 1; run < order.most_runs && (run < 2 || repeating.elapsed() < 500ms); ++run) {
      report.nanoseconds = std::min(report.nanoseconds, launch(built));
      for (const auto& [index, first] : first_contents) {
        if (compare(index, order.tolerance, outputs) != first)
          outputs.try_emplace(index, Output{index}).first->second.varies = true;
      }
    }
    for (const auto& [index, output] : outputs) report.outputs.push_back(output);
    return report;
  }

  ReplayReport time(const Variant& variant) {
    const std::string name = pack(variant);
    if (!timed_.contains(name))
      launch(timed_.emplace(name, build(variant)).first->second);  // some drivers compile only now
    return {.nanoseconds = launch(timed_.at(name))};
  }

 private:
  struct Built {
    OwnedProgram program;
    OwnedKernel kernel;
    Sizes local;
  };

  Built build(const Variant& variant) const {
    Built built{build_steps(cl_, device_.context.get(), device_.id, recipe_of(capture_, variant))};
    built.kernel = {cl_, cl_.clCreateKernel(built.program.get(), capture_.kernel.c_str(), nullptr)};
    if (!built.kernel)
      fail("the program has no kernel {}, which {} names", capture_.kernel, path_from(capture_.folder, launch_file));
    memory_.set_arguments_of(built.kernel.get());
    Sizes required =
        ask(cl_.clGetKernelWorkGroupInfo, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, built.kernel.get(), device_.id)
            .array<size_t>();
    required.resize(capture_.shape.global.size());
    built.local = !variant.local.empty() ? variant.local : required[0] > 0 ? required : capture_.shape.local;
    return built;
  }

  /// Returns its time.
  uint64_t launch(const Built& built) const {
    const auto data_of = [](const Sizes& sizes) { return sizes.empty() ? nullptr : sizes.data(); };
    const LaunchShape& shape = capture_.shape;
    memory_.restore(contents_.before);
    const auto began = std::chrono::steady_clock::now();
    cl_event event = nullptr;
    const cl_int code =
        cl_.clEnqueueNDRangeKernel(queue_.get(), built.kernel.get(), shape.global.size(), data_of(shape.offset),
                                   shape.global.data(), data_of(built.local), 0, nullptr, &event);
    if (code != CL_SUCCESS)
      throw RefusedLaunch(fmt::format("a launch of {} is refused with {}",
                                      LaunchShape{shape.global, built.local}.text(), describe_code(code)));
    const OwnedEvent owned(cl_, event);
    check_call(cl_.clWaitForEvents(1, &event), "the kernel");
    const uint64_t on_our_clock = (std::chrono::steady_clock::now() - began) / 1ns;
    const auto start = ask(cl_.clGetEventProfilingInfo, CL_PROFILING_COMMAND_START, event).as<cl_ulong>();
    const auto end = ask(cl_.clGetEventProfilingInfo, CL_PROFILING_COMMAND_END, event).as<cl_ulong>();
    return end > start + 1 ? end - start : on_our_clock;  // Mesa 22 has no clock
  }

  /// Keeps the worst of the runs in `outputs`, and returns a checksum of this one's content.
  uint64_t compare(size_t index, const Tolerance& tolerance, std::map<size_t, Output>& outputs) const {
    const std::string found = memory_.content_of(index);
    const TypedArray& expected = contents_.after[index];
    const bool is_overrun = memory_.is_overrun(index);
    if (!is_overrun && found == expected.bytes && found == contents_.before[index].bytes) return checksum(found);
    const std::optional<ElementType>& element = capture_.arguments[index].element;
    const bool has_padding = element && element->components == 3 && element->scalar.code == expected.type.code;
    const ArrayDifference difference = difference_of(expected, found, tolerance, has_padding);
    Output& output = outputs.try_emplace(index, Output{index, difference}).first->second;
    if (difference.differing > output.difference.differing) output.difference = difference;
    if (is_overrun) output.is_overrun = true;
    return checksum(found);
  }

  const OpenDevice& device_;
  const Dispatch& cl_;
  const Capture capture_;
  const Contents contents_;
  const OwnedQueue queue_;
  const DeviceMemory memory_;
  std::map<std::string, Built> timed_;
};

}  // namespace

ReplayReport carry_out_replay(const ReplayOrder& order) {
  try {
    static const OpenDevice& device = *new OpenDevice(order.device);
    if (order.task == ReplayOrder::Task::describe)
      return {.declarations = declarations_of(device.cl, device.context.get(), device.id, read_capture(order.folder))};
    static Rig& rig = *new Rig(device, order);
    return order.task == ReplayOrder::Task::time ? rig.time(order.variant) : rig.check(order);
  } catch (const BuildFailure& failure) {
    return {ReplayReport::Ending::build_failed, failure.what()};
  } catch (const RefusedLaunch& refusal) {
    return {ReplayReport::Ending::refused, refusal.what()};
  } catch (const Error& error) {
    return {ReplayReport::Ending::failed, error.what()};
  }
}

}  // namespace clkiln
