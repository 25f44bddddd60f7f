#include "tools/lib/binaries/reader.h"

#include "runtime/drivers/driver_list.h"
#include "runtime/drivers/nvidia/compiler.h"
#include "runtime/drivers/pocl/binary.h"
#include "runtime/support/byte_reader.h"
#include "tools/lib/binaries/amd/code_object.h"
#include "tools/lib/binaries/intel_gpu/archive.h"
#include "tools/lib/binaries/intel_gpu/device_binary.h"
#include "tools/lib/binaries/nvidia/cubin.h"

namespace clkiln {
namespace {

class PoclReader : public BinaryReader {
 public:
  /// The files of its kernels. A version that we cannot read is one part.
  std::optional<BinaryParts> parts(std::string_view bytes) const override {
    if (!unknown_pocl_version(bytes).empty()) return BinaryParts{{"whole", std::string(bytes)}};
    BinaryParts parts;
    const PoclBinary binary(bytes);
    for (const auto& [path, content] : binary.files()) parts.emplace_back(path, content);
    return parts;
  }

  /// The library that it holds for each kernel and shape of launch.
  Codes code(std::string_view bytes) const override {
    if (!is_pocl_binary(bytes) || !unknown_pocl_version(bytes).empty()) return {};
    Codes codes;
    const PoclBinary binary(bytes);
    for (const PoclBinary::Kernel& kernel : binary.kernels) {
      for (const auto& [path, content] : kernel.files) {
        if (!is_name_of_code(path) || !path.ends_with(".so") || !is_elf(content)) continue;
        const std::string sizes = shape_of_code(path);
        const std::string shape = sizes.starts_with(generic_shape) ? "any launch" : "launches of the shape " + sizes;
        codes.push_back({Code::Form::host, std::string(content), std::string(kernel.name), shape});
      }
    }
    return codes;
  }
};

class MesaReader : public BinaryReader {
 public:
  bool holds_spirv() const override { return true; }
  /// Mesa 22 has a version, the SPIR-V's size and the binary's type before it. Later ones have a word in front of
  /// those, the size of a device's name among them, and that name after them.
  std::string spirv(std::string_view bytes) const override {
    if (!find_driver_row("libRusticlOpenCL.so")->binaries->recognises(bytes)) return {};
    if (!bytes.starts_with("rusticl")) return std::string(slice(bytes, 12, value_at<uint32_t>(bytes, 4)));
    return std::string(slice(bytes, 24 + uint64_t{value_at<uint32_t>(bytes, 12)}, value_at<uint32_t>(bytes, 16)));
  }
};

class IntelGpuReader : public BinaryReader {
 public:
  /// The headers of patch tokens hold a hash of the options, so only the kernels' code counts.
  std::optional<BinaryParts> parts(std::string_view bytes) const override {
    BinaryParts kernels;
    for (KernelInfo& kernel : intel::decode_patch_tokens(bytes))
      kernels.emplace_back(kernel.name, std::move(kernel.isa));
    return kernels;
  }
  BinaryParts members(std::string_view bytes) const override {
    return intel::is_archive(bytes) ? intel::read_archive(bytes) : BinaryParts();
  }
  std::optional<ProgramInfo> decode(std::string_view bytes) const override {
    const std::string code = intel::device_binary_in(bytes);
    if (code.empty()) return std::nullopt;
    return ProgramInfo{intel::target_of(code), intel::options_of(bytes), intel::decode_kernels(bytes)};
  }
  Codes code(std::string_view bytes) const override {
    const std::string code = intel::device_binary_in(bytes);
    return code.empty() ? Codes() : Codes{{Code::Form::intel_gpu, std::string(bytes), "", intel::target_of(code)}};
  }
  bool holds_spirv() const override { return true; }
  std::string spirv(std::string_view bytes) const override { return intel::intermediate_in(bytes); }
  bool holds_debug_data() const override { return true; }
  std::map<std::string, DebugData> debug_data(std::string_view bytes) const override {
    return intel::debug_data_in(bytes);
  }
};

class IntelCpuReader : public BinaryReader {
 public:
  Codes code(std::string_view bytes) const override {
    const ElfFile file = is_elf(bytes) ? read_elf(bytes) : ElfFile();
    const ElfSection* object = file.find(".ocl.obj");
    return object != nullptr ? Codes{{Code::Form::host, object->bytes}} : Codes();
  }
};

class NvidiaReader : public BinaryReader {
 public:
  std::optional<ProgramInfo> decode(std::string_view bytes) const override { return decode_cubin(bytes); }
  Codes code(std::string_view bytes) const override {
    if (nvidia::is_ptx(bytes)) return {{Code::Form::ptx, std::string(before_nul(bytes))}};
    return decode_cubin(bytes) ? Codes{{Code::Form::cubin, std::string(bytes)}} : Codes();
  }
};

class AmdReader : public BinaryReader {
 public:
  std::optional<ProgramInfo> decode(std::string_view bytes) const override { return amd::decode_code_object(bytes); }
  Codes code(std::string_view bytes) const override {
    const std::optional<ProgramInfo> program = decode(bytes);
    return program ? Codes{{Code::Form::amd_gpu, std::string(bytes), "", program->target}} : Codes();
  }
};

}  // namespace

const BinaryReader& reader_for(const DriverRow& row) {
  static constexpr BinaryReader plain;
  static constexpr PoclReader pocl;
  static constexpr MesaReader mesa;
  static constexpr IntelGpuReader intel_gpu;
  static constexpr IntelCpuReader intel_cpu;
  static constexpr NvidiaReader nvidia;
  static constexpr AmdReader amd;
  using Named = std::pair<std::string_view, const BinaryReader*>;
  for (const auto& [name, reader] : {Named{"PoCL", &pocl}, Named{"rusticl", &mesa}, Named{"Intel GPU", &intel_gpu},
                                     Named{"Intel CPU", &intel_cpu}, Named{"NVIDIA", &nvidia}, Named{"AMD", &amd}}) {
    if (name == row.name) return *reader;
  }
  return plain;
}

}  // namespace clkiln
