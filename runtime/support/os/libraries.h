// Shared libraries: which are loaded, where the dynamic linker would find others, and what their headers say.
#pragma once

#include <optional>

#include "runtime/support/text.h"

namespace clkiln {

struct Library {
  std::string path;
  std::string build_id;  ///< in hexadecimal; empty if the library has none
  Strings needed;
  Strings run_path;
  bool loaded = false;  ///< the facts come from memory, so they hold even if the file has been replaced
};

/// Nothing unless the file is a library or program for this kind of machine.
std::optional<Library> read_library(const std::string& path);
Strings loaded_libraries();
/// The address of `name` in a library that is loaded, or in one that it needs. Null if there is none.
void* exported_by(const std::string& library, const char* name);
std::optional<Library> library_holding(const void* address);
/// What `dlopen(name)` could give to `requester`, without loading it. That is one library, unless the system's folders
/// hold several. Throws Error if the dynamic linker finds one where we do not.
std::vector<Library> find_libraries(const std::string& name, const Library& requester);
/// Every file that the dynamic linker could take for `name`, in its order.
Strings library_candidates(const std::string& name);

/// The root of the build tree or installation that this code runs from: it holds bin, lib and libexec.
std::string own_prefix();

}  // namespace clkiln
