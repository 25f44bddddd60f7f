// The arguments that an application has set, and the objects that they can stand for. OpenCL tells neither, and most
// builds have no argument info. Any thread may use it.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "runtime/capture/staged_launch.h"

namespace clkiln {

/// An argument, with where its content is.
struct LiveArgument : Argument {
  cl_mem object = nullptr;
  const void* allocation = nullptr;
};

class ArgumentBook {
 public:
  explicit ArgumentBook(const Dispatch& cl) : cl_(cl) {}

  /// It is forgotten when the driver destroys it.
  void add_memory(cl_mem memory);
  void add_sampler(cl_sampler sampler);
  void add_allocation(const void* start, size_t size, cl_svm_mem_flags flags);
  void remove_allocation(const void* start);

  void add_clone(cl_kernel kernel, cl_kernel original);
  void remove_kernel(cl_kernel kernel);
  void set_bytes(cl_kernel kernel, cl_uint index, size_t size, const void* bytes);
  void set_pointer(cl_kernel kernel, cl_uint index, const void* pointer);
  /// The application has said that the kernel follows pointers that are no arguments.
  void set_follows_pointers(cl_kernel kernel);

  /// Throws Error, naming what cannot be captured.
  std::vector<LiveArgument> arguments_of(cl_kernel kernel);
  /// Whether any aligned word of `bytes` is an address in SVM.
  bool holds_pointer(std::string_view bytes);

  std::mutex& mutex() { return mutex_; }

 private:
  struct Call {
    size_t size = 0;
    /// Empty for a null pointer.
    std::string bytes;
    std::optional<const void*> svm_pointer;
  };
  struct Calls {
    std::map<cl_uint, Call> by_index;
    bool follows_pointers = false;
  };
  struct Allocation {
    size_t size = 0;
    cl_svm_mem_flags flags = 0;
  };
  using Allocations = std::map<const void*, Allocation>;

  static const Allocations::value_type* allocation_at(const Allocations& allocations, const void* pointer);
  /// Without asking the driver, so that the lock can be held.
  LiveArgument classify(const Call& call) const;

  const Dispatch& cl_;
  std::mutex mutex_;
  std::set<cl_mem> memories_;
  std::map<cl_sampler, SamplerState> samplers_;
  Allocations allocations_;
  std::map<cl_kernel, Calls> kernels_;
};

}  // namespace clkiln
