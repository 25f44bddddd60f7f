#include "runtime/support/os/libraries.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <span>

#include "runtime/support/elf_file.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/files.h"
#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

using Segments = std::span<const ElfW(Phdr)>;
/// Reads bytes from a segment, at an offset in it.
using SegmentReader = std::function<std::string(const ElfW(Phdr)&, uint64_t, size_t)>;

template <typename T>
std::vector<T> as_array(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return values;
}

std::string build_id_in(std::string_view notes) {
  for (const ElfNote& note : read_notes(notes)) {
    if (note.type == NT_GNU_BUILD_ID && note.owner == "GNU") return hex(note.bytes);
  }
  return {};
}

/// It goes by segments, since a loaded library has no sections, and a compiler's are too large to copy.
Library describe(const std::string& path, Segments segments, uint64_t base, const SegmentReader& read) {
  Library library;
  library.path = path;
  std::vector<ElfW(Dyn)> dynamic;
  for (const auto& segment : segments) {
    const size_t size = std::min<size_t>(segment.p_filesz, 1 << 16);
    if (segment.p_type == PT_DYNAMIC) dynamic = as_array<ElfW(Dyn)>(read(segment, 0, size));
    if (segment.p_type == PT_NOTE && library.build_id.empty()) {
      library.build_id = build_id_in(read(segment, 0, size));
    }
  }
  const auto table = std::ranges::find(dynamic, DT_STRTAB, &ElfW(Dyn)::d_tag);
  if (table == dynamic.end()) return library;
  const uint64_t strings = table->d_un.d_ptr - (table->d_un.d_ptr >= base ? base : 0);  // relocated, if loaded
  const auto string_at = [&](uint64_t index) {
    for (const auto& segment : segments) {
      const uint64_t offset = strings + index - segment.p_vaddr;
      if (segment.p_type != PT_LOAD || offset >= segment.p_filesz) continue;
      return std::string(before_nul(read(segment, offset, std::min<size_t>(2048, segment.p_filesz - offset))));
    }
    return std::string();
  };
  for (const auto& entry : dynamic) {
    if (entry.d_tag == DT_NULL) break;
    if (entry.d_tag == DT_NEEDED) library.needed.push_back(string_at(entry.d_un.d_val));
    if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH) {
      const std::string folders = replace_all(string_at(entry.d_un.d_val), "${ORIGIN}", "$ORIGIN");
      library.run_path = split(replace_all(folders, "$ORIGIN", folder_of(path)), ":");
    }
  }
  return library;
}

std::optional<dl_phdr_info> first_loaded(const std::function<bool(const dl_phdr_info&)>& wanted) {
  struct Search {
    decltype(wanted) matches;
    std::optional<dl_phdr_info> found;
  } search{wanted, {}};
  const auto visit = [](dl_phdr_info* info, size_t, void* argument) {
    auto& state = *static_cast<Search*>(argument);
    if (state.matches(*info)) state.found = *info;
    return state.found ? 1 : 0;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

bool holds_address(const dl_phdr_info& info, const void* address, ElfW(Word) type_of_segment = PT_LOAD) {
  return std::ranges::any_of(Segments(info.dlpi_phdr, info.dlpi_phnum), [&](const auto& segment) {
    return segment.p_type == type_of_segment &&
           reinterpret_cast<uintptr_t>(address) - info.dlpi_addr - segment.p_vaddr < segment.p_memsz;
  });
}

std::optional<Library> find_loaded(const std::function<bool(const dl_phdr_info&)>& wanted) {
  const std::optional<dl_phdr_info> found = first_loaded(wanted);
  if (!found) return std::nullopt;
  const dl_phdr_info& info = *found;
  Library library = describe(
      *info.dlpi_name != '\0' ? info.dlpi_name : real_path("/proc/self/exe"), {info.dlpi_phdr, info.dlpi_phnum},
      info.dlpi_addr, [&](const ElfW(Phdr) & segment, uint64_t offset, size_t size) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        return std::string(reinterpret_cast<const char*>(info.dlpi_addr + segment.p_vaddr + offset), size);
      });
  library.loaded = true;
  return library;
}

/// Adds the folders that the ldconfig file at `path` lists, and those of the files that it includes.
void add_configured_folders(const std::string& path, Strings& folders, int depth = 0) {
  for (const std::string& whole : split(depth < 8 ? read_file_if_present(path).value_or("") : "", "\n")) {
    const std::string line(trim(whole.substr(0, whole.find('#'))));
    if (line.starts_with('/')) folders.push_back(line);
    for (const std::string& pattern : split(line.starts_with("include") ? line.substr(7) : "", " \t")) {
      glob_t found{};
      glob((pattern.starts_with('/') ? pattern : folder_of(path) + "/" + pattern).c_str(), 0, nullptr, &found);
      const Strings files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
      globfree(&found);
      for (const std::string& file : files) add_configured_folders(file, folders, depth + 1);
    }
  }
}

Strings files_called(const std::string& name, Strings folders) {
  for (std::string& folder : folders) folder += "/" + name;
  return distinct_files(std::move(folders));
}

const Strings& system_folders() {
  static const Strings& folders = *new Strings([] {
    Strings all;
    add_configured_folders("/etc/ld.so.conf", all);
    all.insert(all.end(), {"/usr/lib/" CLKILN_LIBRARY_ARCHITECTURE, "/usr/lib64", "/usr/lib", "/lib64", "/lib"});
    return distinct_files(all);
  }());
  return folders;
}

// NOLINTBEGIN(performance-no-int-to-ptr)
/// What the dynamic linker has used to bind a loaded library's imports.
struct LinkTables {
  explicit LinkTables(const dl_phdr_info& info) {
    const Segments segments(info.dlpi_phdr, info.dlpi_phnum);
    const auto dynamic = std::ranges::find(segments, PT_DYNAMIC, &ElfW(Phdr)::p_type);
    if (dynamic == segments.end()) fail("{} imports nothing", info.dlpi_name);
    std::map<int64_t, uintptr_t> values;
    for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(info.dlpi_addr + dynamic->p_vaddr);
         entry->d_tag != DT_NULL; ++entry)
      values[entry->d_tag] = entry->d_un.d_val;
    // With -fno-plt, calls go through the table of data, and that of calls may be missing.
    const bool has_addends = !values.contains(DT_REL) && (!values.contains(DT_PLTREL) || values[DT_PLTREL] == DT_RELA);
    if (sizeof(void*) != 8 || !has_addends) fail("{} has tables of another kind", info.dlpi_name);
    const auto address = [&](int64_t tag) {
      return values[tag] + (values[tag] >= info.dlpi_addr ? 0 : info.dlpi_addr);
    };
    const auto table = [&](int64_t tag, int64_t size) {
      return std::span(reinterpret_cast<const ElfW(Rela)*>(address(tag)), values[size] / sizeof(ElfW(Rela)));
    };
    symbols = reinterpret_cast<const ElfW(Sym)*>(address(DT_SYMTAB));
    names = reinterpret_cast<const char*>(address(DT_STRTAB));
    of_data = table(DT_RELA, DT_RELASZ).subspan(values[DT_RELACOUNT]);  // those name no symbol
    of_calls = table(DT_JMPREL, DT_PLTRELSZ);
  }

  const ElfW(Sym) * symbols = nullptr;
  const char* names = nullptr;
  std::span<const ElfW(Rela)> of_data;
  std::span<const ElfW(Rela)> of_calls;
};

void set_pointer(const dl_phdr_info& info, uintptr_t address, void* value) {
  const std::atomic_ref pointer(*reinterpret_cast<void**>(address));
  if (pointer.load() == value) return;
  // Or one thread protects a page that another is about to write.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  char* const page = reinterpret_cast<char*>(address - address % getpagesize());
  // The dynamic linker protects only the pages that this segment fills to their end.
  const bool is_protected = holds_address(info, page + getpagesize() - 1, PT_GNU_RELRO);
  if (is_protected) make_writable(page);
  pointer.store(value);
  if (is_protected) mprotect(page, getpagesize(), PROT_READ);
}
// NOLINTEND(performance-no-int-to-ptr)

/// Where it has a library but has not loaded it, this call fails without a message.
bool linker_finds(const std::string& name) {
  dlerror();
  void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library != nullptr) dlclose(library);
  return dlerror() == nullptr;
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& name, Binding binding)
    : handle_(dlopen(name.c_str(), binding == Binding::now ? RTLD_NOW : RTLD_LAZY)),
      trouble_(handle_ == nullptr ? dlerror() : "") {}

void* SharedLibrary::symbol(const char* name) const { return handle_ != nullptr ? dlsym(handle_, name) : nullptr; }

void* symbol_in(void* handle, const char* name) { return dlsym(handle, name); }

void* first_symbol_named(const char* name) { return dlsym(RTLD_DEFAULT, name); }

void keep_loaded(const std::string& path) { dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD); }

void make_writable(void* address) {
  char* const page = static_cast<char*>(address) - reinterpret_cast<uintptr_t>(address) % getpagesize();
  if (mprotect(page, getpagesize(), PROT_READ | PROT_WRITE) != 0) fail_errno("a library's memory cannot be changed");
}

std::optional<Library> read_library(const std::string& path) {
  const File file = File::open(path);
  if (!file) return std::nullopt;
  const auto header = as_array<ElfW(Ehdr)>(file.read_at(0, sizeof(ElfW(Ehdr))));
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0 ||
      header[0].e_phentsize != sizeof(ElfW(Phdr))) {
    return std::nullopt;  // such as the 32-bit build of the library
  }
  const auto segments = as_array<ElfW(Phdr)>(file.read_at(header[0].e_phoff, header[0].e_phnum * sizeof(ElfW(Phdr))));
  return describe(path, segments, 0, [&](const ElfW(Phdr) & segment, uint64_t offset, size_t size) {
    return file.read_at(segment.p_offset + offset, size);
  });
}

Strings loaded_libraries() {
  Strings paths;
  const auto add = [](dl_phdr_info* library, size_t /*size*/, void* list) {
    if (contains(library->dlpi_name, "/")) static_cast<Strings*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &paths);
  return paths;
}

void* exported_by(const std::string& library, const char* name) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  void* address = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (handle != nullptr) dlclose(handle);
  dlerror();  // the application may ask for its own errors
  return address;
}

std::optional<Library> library_holding(const void* address) {
  return find_loaded([&](const dl_phdr_info& info) { return holds_address(info, address); });
}

Strings paths_among(std::string_view strings, std::string_view part) {
  Strings paths;
  for (size_t at = 0; (at = find_in(strings, part, at)) != std::string::npos; ++at) {
    const std::string_view path = before_nul(strings.substr(strings.rfind('\0', at) + 1));
    if (path.starts_with('/')) paths.emplace_back(path);
  }
  return paths;
}

std::vector<std::string_view> constants_of(const std::string& library) {
  const auto loaded = first_loaded([&](const dl_phdr_info& info) { return info.dlpi_name == library; });
  if (!loaded) fail("{} is not loaded", library);
  const auto with_rights = [&](ElfW(Word) rights) {
    std::vector<std::string_view> parts;
    for (const auto& segment : Segments(loaded->dlpi_phdr, loaded->dlpi_phnum)) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      const auto* const start = reinterpret_cast<const char*>(loaded->dlpi_addr + segment.p_vaddr);
      if (segment.p_type == PT_LOAD && segment.p_flags == rights) parts.emplace_back(start, segment.p_filesz);
    }
    return parts;
  };
  const std::vector<std::string_view> apart = with_rights(PF_R);
  return apart.empty() ? with_rights(PF_R | PF_X) : apart;  // some linkers keep them with the code
}

__attribute__((no_sanitize("address", "thread"))) bool redirect_pointers(void* old, void* substitute) {
  const auto library = first_loaded([&](const dl_phdr_info& info) { return holds_address(info, old); });
  if (!library) return false;
  bool found = false;
  for (const auto& segment : Segments(library->dlpi_phdr, library->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    const uintptr_t start = library->dlpi_addr + segment.p_vaddr;
    const uintptr_t skipped = -start % sizeof(void*);
    void** const words = reinterpret_cast<void**>(start + skipped);  // NOLINT(performance-no-int-to-ptr)
    for (void*& word : std::span(words, (segment.p_memsz - skipped) / sizeof(void*))) {
      if (word == old && !holds_address(*library, &word, PT_GNU_RELRO)) std::atomic_ref(word).store(substitute);
      found = found || word == substitute;
    }
  }
  return found;
}

void redirect_imports(const std::string& library, Names names, void* substitute) {
  const auto loaded = first_loaded([&](const dl_phdr_info& info) { return info.dlpi_name == library; });
  if (!loaded) fail("{} is not loaded", library);
  const LinkTables tables(*loaded);
  for (const std::span<const ElfW(Rela)> relocations : {tables.of_data, tables.of_calls}) {
    for (const auto& relocation : relocations) {
      const auto& symbol = tables.symbols[ELF64_R_SYM(relocation.r_info)];
      const auto is_it = [&](const char* name) { return std::strcmp(tables.names + symbol.st_name, name) == 0; };
      if (symbol.st_shndx == SHN_UNDEF && relocation.r_addend == 0 && std::ranges::any_of(names, is_it))
        set_pointer(*loaded, loaded->dlpi_addr + relocation.r_offset, substitute);
    }
  }
}

std::string original_library_name(std::string_view path) {
  constexpr size_t size_of_mark = 9;
  std::string name = name_of(path);
  const std::string stem = name.substr(0, name.find('.'));
  const bool is_marked = stem.size() > size_of_mark &&
                         stem.find_last_not_of("0123456789abcdef") == stem.size() - size_of_mark &&
                         stem[stem.size() - size_of_mark] == '-';
  return is_marked ? name.erase(stem.size() - size_of_mark, size_of_mark) : name;
}

std::vector<Library> find_libraries(const std::string& name, const Library& requester) {
  if (contains(name, "/")) {
    const std::optional<Library> library = read_library(name);
    return library ? std::vector{*library} : std::vector<Library>();
  }
  const std::string ending = "/" + name;
  const auto has_name = [&](const dl_phdr_info& info) { return std::string_view(info.dlpi_name).ends_with(ending); };
  if (const auto loaded = find_loaded(has_name)) return {*loaded};
  for (const Strings& folders : {split(variable("LD_LIBRARY_PATH"), ":;"), requester.run_path}) {
    for (const std::string& path : files_called(name, folders)) {
      if (const auto library = read_library(path)) return {*library};
    }
  }
  // Which of these wins depends on when ldconfig last ran, so all of them count.
  Strings folders = system_folders();
  if (!requester.path.empty()) folders.push_back(folder_of(requester.path));
  std::vector<Library> libraries;
  for (const std::string& path : files_called(name, folders)) {
    if (const auto library = read_library(path)) libraries.push_back(*library);
  }
  if (libraries.empty() && linker_finds(name)) fail("{} is in a folder that /etc/ld.so.conf does not list", name);
  return libraries;
}

Strings library_candidates(const std::string& name) {
  return library_candidates(name, split(variable("LD_LIBRARY_PATH"), ":;"));
}

Strings library_candidates(const std::string& name, Strings folders) {
  std::ranges::copy(system_folders(), std::back_inserter(folders));
  return files_called(name, folders);
}

std::string own_prefix() {
  const auto self = library_holding(reinterpret_cast<const void*>(&own_prefix));
  return folder_of(folder_of(real_path(self ? self->path : "")));
}

}  // namespace clkiln
