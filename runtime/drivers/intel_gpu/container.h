// The ELF container in which Intel's GPU driver hands out and takes back a program.
#pragma once

#include <array>
#include <map>

#include "runtime/model/intermediate.h"
#include "runtime/model/kernel_info.h"
#include "runtime/model/recipe.h"
#include "runtime/support/elf_file.h"

namespace clkiln::intel {

// Types of file.
inline constexpr uint16_t source_file = 0xff01;
inline constexpr uint16_t objects_file = 0xff02;
inline constexpr uint16_t library_file = 0xff03;
inline constexpr uint16_t executable_file = 0xff04;

// Types of section.
inline constexpr uint32_t source_section = 0xff000000;
inline constexpr uint32_t header_section = 0xff000001;
inline constexpr uint32_t bitcode_section = 0xff000003;
inline constexpr uint32_t device_binary_section = 0xff000005;
inline constexpr uint32_t options_section = 0xff000006;
inline constexpr uint32_t debug_section = 0xff000008;
inline constexpr uint32_t spirv_section = 0xff000009;
inline constexpr uint32_t constant_ids_section = 0xff00000b;
inline constexpr uint32_t constant_values_section = 0xff00000c;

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

inline bool is_patch_tokens(std::string_view bytes) { return bytes.starts_with("CTNI"); }

/// The section for SPIR-V or LLVM bitcode, whichever `code` is.
ElfSection intermediate_section(std::string code);
/// The SPIR-V or bitcode that `binary` is or holds; empty if there is none.
std::string intermediate_in(std::string_view binary);
/// The patch tokens or zebin that `binary` is or holds; empty if there are none.
std::string device_binary_in(std::string_view binary);
bool is_container_or_zebin(std::string_view binary);
/// The options that a container or a zebin records.
std::string options_of(std::string_view binary);
/// The same with others in their place.
std::string with_options(std::string binary, const std::string& options);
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

/// A link allows non-uniform work-groups only if every input does.
bool allows_non_uniform_work_groups(const Recipe& recipe);

/// The driver decides from a container's options whether work-groups may be non-uniform, and a link's options do not
/// tell. Returns `binary` with options that do.
std::string with_work_group_rule(std::string binary, const Recipe& link);
/// Gives such a binary the link's own options again. Empty if it has them.
std::string without_work_group_rule(std::string_view binary, const Recipe& link);

}  // namespace clkiln::intel
