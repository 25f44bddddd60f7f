// The ELF container in which Intel's GPU driver hands out and takes back a program.
#pragma once

#include "runtime/model/intermediate.h"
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

inline bool is_patch_tokens(std::string_view bytes) { return bytes.starts_with("CTNI"); }

/// The SPIR-V or bitcode that `binary` is or holds; empty if there is none.
std::string intermediate_in(std::string_view binary);
bool is_container_or_zebin(std::string_view binary);
/// The options that a container or a zebin records.
std::string options_of(std::string_view binary);
/// The same with others in their place.
std::string with_options(std::string binary, const std::string& options);
/// A link allows non-uniform work-groups only if every input does.
bool allows_non_uniform_work_groups(const Recipe& recipe);

/// The driver decides from a container's options whether work-groups may be non-uniform, and a link's options do not
/// tell. Returns `binary` with options that do.
std::string with_work_group_rule(std::string binary, const Recipe& link);
/// Gives such a binary the link's own options again. Empty if it has them.
std::string without_work_group_rule(std::string_view binary, const Recipe& link);

}  // namespace clkiln::intel
