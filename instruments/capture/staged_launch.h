// What passes between `clkiln run --capture` and the layer, in a folder that lasts as long as the run. The layer only
// saves bytes there, and the command then makes captures of them.
#pragma once

#include "instruments/timing/launch_shape.h"
#include "runtime/jobs/job.h"

namespace clkiln {

/// Both ends belong to it.
struct LaunchRange {
  uint64_t first = 0;
  uint64_t last = 0;
  CLKILN_FIELDS(first, last)
};

struct CaptureOrder {
  static constexpr std::string_view kind = "CAPO";
  static constexpr std::string_view file = "order";

  /// Shell patterns for the names of kernels.
  Strings kernels;
  /// Which launches of each kernel in a process, from 1. Without any, the first of each shape.
  std::vector<LaunchRange> launches;
  uint64_t most_bytes = 0;
  CLKILN_FIELDS(kernels, launches, most_bytes)
};

struct ImageLayout {
  cl_mem_object_type type = 0;
  cl_channel_order order = 0;
  cl_channel_type channel_type = 0;
  cl_mem_flags access = CL_MEM_READ_WRITE;
  /// As a region: the size of an array follows its other sizes, and the rest are 1.
  Sizes region;
  CLKILN_FIELDS(type, order, channel_type, access, region)
};

struct SamplerState {
  bool is_normalized = false;
  cl_addressing_mode addressing = 0;
  cl_filter_mode filter = 0;
  CLKILN_FIELDS(is_normalized, addressing, filter)
};

struct Argument {
  /// Unified memory counts as SVM.
  enum class Kind : uint8_t { value, local, null, buffer, svm, image, sampler };

  Kind kind = Kind::value;
  std::string value;
  /// In bytes, of local memory or of the content. For SVM that is the whole allocation.
  uint64_t size = 0;
  /// Arguments that overlap have the same number, and each starts at its own offset in that memory.
  uint64_t memory = 0;
  uint64_t offset = 0;
  /// Where in its allocation a pointer to SVM points.
  uint64_t pointer_offset = 0;
  ImageLayout image;
  SamplerState sampler;
  /// Where the application had that allocation.
  uint64_t address = 0;
  /// Its value or content has addresses in SVM.
  bool holds_pointers = false;
  /// It is no argument of the kernel's, but SVM that one of those leads to. All such come last.
  bool is_indirect = false;
  CLKILN_FIELDS(kind, value, size, memory, offset, pointer_offset, image, sampler, address, holds_pointers, is_indirect)

  bool has_content() const { return kind == Kind::buffer || kind == Kind::svm || kind == Kind::image; }
};

/// It is written last, into the launch's own folder.
struct StagedLaunch {
  static constexpr std::string_view kind = "CAPL";
  static constexpr std::string_view file = "launch";

  Time time{};
  std::string application;
  std::string device;
  std::string driver;
  Environment environment;
  std::string kernel;
  /// The folder keeps its headers as a cache does.
  Recipe recipe;
  LaunchShape shape;
  std::vector<Argument> arguments;
  bool has_program_variables = false;
  CLKILN_FIELDS(time, application, device, driver, environment, kernel, recipe, shape, arguments, has_program_variables)

  static std::string content_file(size_t index, std::string_view moment) { return fmt::format("{}.{}", index, moment); }
};

}  // namespace clkiln
