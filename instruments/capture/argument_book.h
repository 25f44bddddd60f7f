// The arguments that an application has set, and the objects that they can stand for. OpenCL tells neither, and most
// builds have no argument info. Any thread may use it.
#pragma once

#include <list>
#include <map>
#include <set>

#include "instruments/capture/address_ranges.h"
#include "instruments/capture/staged_launch.h"
#include "runtime/support/os/fork_safety.h"

namespace clkiln {

/// SVM or unified memory.
struct Allocation {
  const void* start = nullptr;
  size_t size = 0;
  cl_context context = nullptr;
  bool has_atomics = false;
  /// The extension's function that copies unified memory. Null for SVM.
  decltype(Dispatch::clEnqueueSVMMemcpy) copy_unified = nullptr;
};

/// An argument, with where its content is.
struct LiveArgument : Argument {
  cl_mem object = nullptr;
  /// It is not freed while this holds it.
  std::shared_ptr<const Allocation> allocation;
};

struct LiveArguments {
  /// The indirect ones are all that the kernel might reach.
  std::vector<LiveArgument> list;
  AddressRanges all_allocations;
};

class ArgumentBook {
 public:
  explicit ArgumentBook(const Dispatch& cl) : cl_(cl) {}

  /// It is forgotten when the driver destroys it.
  void add_memory(cl_mem memory);
  void add_sampler(cl_sampler sampler);
  void add_allocation(const Allocation& allocation);
  /// Returns what `free` does. If a capture is still copying the allocation, a later call of these two calls that.
  cl_int remove_allocation(const void* start, const std::function<cl_int()>& free);

  void add_clone(cl_kernel kernel, cl_kernel original);
  void remove_kernel(cl_kernel kernel);
  void set_bytes(cl_kernel kernel, cl_uint index, size_t size, const void* bytes);
  void set_pointer(cl_kernel kernel, cl_uint index, const void* pointer);
  /// What the application says that the kernel may reach through pointers that are no arguments.
  void add_indirect_pointers(cl_kernel kernel, std::string_view pointers);
  void set_reaches_unified_memory(cl_kernel kernel);

  /// Throws Error, naming what cannot be captured.
  LiveArguments arguments_of(cl_kernel kernel);

 private:
  struct Call {
    size_t size = 0;
    /// Empty for a null pointer.
    std::string bytes;
    std::optional<const void*> svm_pointer;
  };
  struct Calls {
    std::map<cl_uint, Call> by_index;
    std::set<uint64_t> indirect_starts;
    bool reaches_unified_memory = false;
  };
  struct PostponedFree {
    std::weak_ptr<const Allocation> allocation;
    std::function<cl_int()> free;
  };

  void free_postponed();
  // These ask the driver nothing, so that the lock can be held.
  LiveArgument pointer_to(uint64_t address) const;
  LiveArgument classify(const Call& call) const;
  void add_indirect(const Calls& calls, cl_context context, std::vector<LiveArgument>& arguments) const;

  const Dispatch& cl_;
  Mutex mutex_;
  std::set<cl_mem> memories_;
  std::map<cl_sampler, SamplerState> samplers_;
  std::map<uint64_t, std::shared_ptr<const Allocation>> allocations_;
  AddressRanges ranges_;
  std::list<PostponedFree> postponed_;
  std::map<cl_kernel, Calls> kernels_;
};

}  // namespace clkiln
