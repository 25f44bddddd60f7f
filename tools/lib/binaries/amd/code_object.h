// The ELF file that AMD's compiler makes. A note in it describes the kernels, in MessagePack.
#pragma once

#include "tools/lib/binaries/kernel_info.h"

namespace clkiln::amd {

/// Nothing for any other file. Throws Error for one that is damaged.
std::optional<ProgramInfo> decode_code_object(std::string_view bytes);

}  // namespace clkiln::amd
