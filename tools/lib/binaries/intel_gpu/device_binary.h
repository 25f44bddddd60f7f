// The machine code for an Intel GPU, and what it says about its kernels.
#pragma once

#include <array>
#include <map>
#include "runtime/drivers/intel_gpu/container.h"
#include "tools/lib/binaries/kernel_info.h"

namespace clkiln::intel {

// The headers of a device binary made of patch tokens.
struct ProgramHeader {
  uint32_t magic;
  uint32_t version;
  uint32_t core;
  uint32_t pointer_size;
  uint32_t kernels;
  uint32_t revision;
  uint32_t tokens_size;
};
struct KernelHeader {
  std::array<uint32_t, 3> checksums;
  uint32_t name_size;
  uint32_t tokens_size;
  uint32_t code_size;
  std::array<uint32_t, 3> state_sizes;
  uint32_t unpadded_code_size;
};

/// The section for SPIR-V or LLVM bitcode, whichever `code` is.
ElfSection intermediate_section(std::string code);
/// The patch tokens or zebin that `binary` is or holds; empty if there are none.
std::string device_binary_in(std::string_view binary);
/// What a device binary is for. Patch tokens tell only the core, and so may name several targets.
std::string target_of(std::string_view device_binary);
/// From patch tokens or a zebin, bare or in the container. Throws Error for anything else, or anything cut short.
KernelInfos decode_kernels(std::string_view binary);
KernelInfos decode_patch_tokens(std::string_view binary);
KernelInfos decode_zebin(std::string_view binary);
/// A kernel of this name, with its origin, which shows only there.
KernelInfo kernel_named(std::string name);
/// For each kernel by name, of a container or zebin that was built with `-g`.
std::map<std::string, DebugData> debug_data_in(std::string_view binary);

}  // namespace clkiln::intel
