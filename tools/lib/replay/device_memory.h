// A capture's buffers, images and samplers on a device.
#pragma once

#include "instruments/capture/address_ranges.h"
#include "tools/lib/replay/variant.h"

namespace clkiln {

class DeviceMemory {
 public:
  /// With `guards`, each buffer is followed by bytes that no kernel should change. Throws Error if the device cannot
  /// hold one of the arguments.
  DeviceMemory(const Dispatch& cl, cl_command_queue queue, cl_context context, cl_device_id device,
               const Capture& capture, bool guards);

  /// Each argument in local memory gets `more_local` further bytes.
  void set_arguments_of(cl_kernel kernel, const Variant& variant, uint64_t more_local = 0) const;
  void restore(const std::vector<TypedArray>& contents) const;
  void put_content(size_t index, const std::string& bytes) const;
  /// Pointers in it are those that the application would have had.
  std::string content_of(size_t index) const;
  /// For an argument that ends its memory: whether a write has gone past that.
  bool is_overrun(size_t index) const;

 private:
  struct Memory {
    /// Without the guard.
    uint64_t size = 0;
    OwnedMemory buffer;
    OwnedMemory image;
    std::shared_ptr<char> allocation;
  };
  /// From the addresses of allocations in one process to those in another.
  struct Move {
    AddressRanges from;
    std::map<uint64_t, uint64_t> to;
    std::string apply(std::string bytes) const;
  };
  using OwnedSampler = Owned<cl_sampler, &Dispatch::clReleaseSampler>;

  void make_image(const CapturedArgument& argument, Memory& memory) const;
  void make_memory(const CapturedArgument& argument, Memory& memory) const;
  void make_object(size_t index);
  cl_int set_argument(cl_kernel kernel, size_t index) const;
  void note_new_places();
  void write(const Memory& memory, uint64_t offset, std::string_view bytes) const;
  std::string read(const Memory& memory, uint64_t offset, uint64_t size) const;

  const Dispatch& cl_;
  cl_command_queue queue_;
  cl_context context_;
  const bool has_svm_;
  const Capture& capture_;
  const std::string guard_;
  /// By their numbers.
  std::map<uint64_t, Memory> memories_;
  /// By the indices of their arguments.
  std::map<size_t, OwnedMemory> sub_buffers_;
  std::map<size_t, OwnedSampler> samplers_;
  Move to_ours_;
  Move to_captured_;
  std::vector<void*> reached_by_pointers_;
};

/// Throws Error, which starts with `doing`, unless `code` is success.
void check_call(cl_int code, std::string_view doing);

}  // namespace clkiln
