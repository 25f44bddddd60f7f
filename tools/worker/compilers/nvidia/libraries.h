// The functions of NVIDIA's two libraries. Those of the front end are not documented: these are the calls that its
// driver makes, and the probe shows whether they still are.
#pragma once

#include "runtime/drivers/nvidia/compiler.h"

namespace clkiln::nvidia {

/// A list of these has a tag and its values in turn, and ends in a zero.
using Property = uintptr_t;
/// Its values are the text and the name.
inline constexpr Property tag_of_header = 1;

struct Buffer;
using CompileSource = int(const char* source, const char* options, const Property* properties, Buffer** bitcode,
                          Buffer** log);
using CompileBitcode = int(const char* bitcode, size_t size, const char* options, const Property* properties,
                           Buffer** ptx, Buffer** log);

struct Output {
  bool succeeded = false;
  std::string bytes;
  std::string log;
};

/// Loads them once. Throws Error if they are missing, or are not those that `setup` is for.
void load_libraries(const Setup& setup);

Output bitcode_of_source(const Setup& setup, const Recipe& recipe);
Output linked_bitcode(const Strings& objects);
/// It ends in a NUL.
Output ptx_of_bitcode(const Setup& setup, const Recipe& recipe, const std::string& bitcode);
/// Its log is in the driver's form.
Output cubin_of_ptx(std::string_view ptx, Strings words);

}  // namespace clkiln::nvidia
