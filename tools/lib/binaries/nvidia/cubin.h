// NVIDIA's machine code: an ELF file with a section of code and one of attributes for each kernel.
#pragma once

#include "tools/lib/binaries/kernel_info.h"

namespace clkiln {

/// Nothing for any other file. Throws Error for one that is damaged.
std::optional<ProgramInfo> decode_cubin(std::string_view bytes);

}  // namespace clkiln
