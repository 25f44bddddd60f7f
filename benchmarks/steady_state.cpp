// Measures what an application does again and again.
//   steady_state idle                  the resident KiB of an application that builds nothing
//   steady_state launches              launches a second of an empty kernel
//   steady_state cycles N              the resident KiB after a tenth, and after all, of N builds and releases
//   steady_state kernel FILE OPTIONS   the milliseconds of a large launch, and a digest of its results
//   steady_state variants FILE OPTIONS...   nothing: it builds the kernel `scale` in each way, and launches it once
#include <algorithm>

#include "benchmarks/application.h"
#include "runtime/support/hash.h"

namespace clkiln::benchmark {

const std::string empty_kernel = "kernel void k(global float* values) {}";

size_t resident_kib() { return 4 * std::stoul(split(read_file("/proc/self/statm"), " ").at(1)); }

/// The time that `count` launches take, at their best.
Duration best_time(const Application& application, cl_kernel kernel, int count, size_t global, size_t local) {
  std::vector<Duration> times;
  while (times.size() < 20) {
    const Stopwatch stopwatch;
    for (int i = 0; i < count; ++i) application.launch(kernel, global, local);
    must(clFinish(application.queue));
    times.push_back(stopwatch.elapsed());
  }
  return std::ranges::min(times);
}

void cycle(const Application& application, size_t count) {
  for (size_t done = 1; done <= count; ++done) {
    cl_program program = application.build(empty_kernel, true, "");
    must(clReleaseKernel(application.kernel_of(program)));
    must(clReleaseProgram(program));
    if (done == count / 10 || done == count) fmt::print("{}\n", resident_kib());
  }
}

void time_kernel(const std::string& source, const std::string& options) {
  constexpr size_t items = 1 << 20;
  Application application(4 * items);
  cl_kernel kernel = application.kernel_of(application.build(source, true, options));
  const Duration time = best_time(application, kernel, 1, items, 64);
  application.read(4 * items);
  fmt::print("{} {}\n", time / 1.0ms,
             digest({reinterpret_cast<const char*>(application.values.data()), 4 * items * sizeof(float)}));
}

void try_variants(const std::string& source, const Strings& variants) {
  constexpr size_t items = 1024;
  constexpr float factor = 0.1F;
  Application application(items);
  for (const std::string& options : variants) {
    cl_kernel kernel = clCreateKernel(application.build(source, true, options), "scale", nullptr);
    for (const cl_uint index : {0, 1}) must(clSetKernelArg(kernel, index, sizeof(cl_mem), &application.buffer));
    must(clSetKernelArg(kernel, 2, sizeof factor, &factor));
    application.launch(kernel, items, 16);
    application.read(items);
  }
}

void measure(const Strings& arguments) {
  if (arguments.at(0) == "kernel") return time_kernel(read_file(arguments.at(1)), arguments.at(2));
  if (arguments[0] == "variants")
    return try_variants(read_file(arguments.at(1)), {arguments.begin() + 2, arguments.end()});
  const Application application(1);
  if (arguments[0] == "idle") fmt::print("{}\n", resident_kib());
  if (arguments[0] == "cycles") cycle(application, std::stoul(arguments.at(1)));
  if (arguments[0] == "launches")
    fmt::print(
        "{}\n",
        500 * 1s / best_time(application, application.kernel_of(application.build(empty_kernel, true, "")), 500, 1, 1));
}

}  // namespace clkiln::benchmark

int main(int count, char** arguments) { return clkiln::benchmark::run(clkiln::benchmark::measure, count, arguments); }
