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

/// A library that this process loads, and never unloads.
class SharedLibrary {
 public:
  enum class Binding { lazy, now };

  SharedLibrary(const std::string& name, Binding binding);
  explicit operator bool() const { return handle_ != nullptr; }
  /// Why it did not load.
  const std::string& trouble() const { return trouble_; }
  /// Null if it has none of this name, or did not load.
  void* symbol(const char* name) const;
  template <typename Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  void* handle_;
  std::string trouble_;
};

/// What dlsym gives for a handle that another library has got.
void* symbol_in(void* handle, const char* name);
/// What the dynamic linker would bind `name` to, or null.
void* first_symbol_named(const char* name);
/// A library that is loaded stays so, even when the application closes it.
void keep_loaded(const std::string& path);
/// For the page that holds `address`, in a library's constant data.
void make_writable(void* address);
/// Where the variables of the library that holds the function `old` point to that, they point to `substitute` from now
/// on. Returns whether any does.
[[nodiscard]] bool redirect_pointers(void* old, void* substitute);
/// From now on, a library that is loaded calls `substitute` in place of the functions with these names in others.
void redirect_imports(const std::string& library, Names names, void* substitute);
/// A library's file name as its makers gave it. A Python wheel calls libx.so.1 something like libx-0a1b2c3d.so.1.
std::string original_library_name(std::string_view path);

/// Nothing unless the file is a library or program for this kind of machine.
std::optional<Library> read_library(const std::string& path);
Strings loaded_libraries();
/// The address of `name` in a library that is loaded, or in one that it needs. Null if there is none.
void* exported_by(const std::string& library, const char* name);
std::optional<Library> library_holding(const void* address);
/// The memory in which a loaded library has its constants, string literals among them.
std::vector<std::string_view> constants_of(const std::string& library);
/// The whole paths that hold `part`, of `strings` that each end in a NUL.
Strings paths_among(std::string_view strings, std::string_view part);
/// What `dlopen(name)` could give to `requester`, without loading it. That is one library, unless the system's folders
/// hold several. Throws Error if the dynamic linker finds one where we do not.
std::vector<Library> find_libraries(const std::string& name, const Library& requester);
/// Every file that the dynamic linker could take for `name`, in its order.
Strings library_candidates(const std::string& name);
/// The same with `folders` in place of LD_LIBRARY_PATH.
Strings library_candidates(const std::string& name, Strings folders);

/// The root of the build tree or installation that this code runs from: it holds bin, lib and libexec.
std::string own_prefix();

}  // namespace clkiln
