#include "tools/worker/compilers/nvidia/observation.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "tools/worker/compilers/nvidia/libraries.h"

namespace clkiln::nvidia {
namespace {

/// The driver calls its assembler through one function, whose first argument says what the others are.
using Word = uintptr_t;
using EntryPoint = Word(Word operation, Word count, char** arguments, const char** cubin, Word, Word, Word, Word, Word,
                        Word, Word, Word);
constexpr int assembling = 1;

CompileBitcode* real_front_end = nullptr;
EntryPoint* real_assembler = nullptr;
thread_local ObservedStep* step = nullptr;

std::optional<decltype(Setup::properties)> known_properties(const Property* list) {
  decltype(Setup::properties) values{};
  for (size_t i = 0; list != nullptr && i < values.size(); ++i, list += 2) {
    if (list[0] != Setup::tag_of_first_property + i) return std::nullopt;
    values.at(i) = list[1];
  }
  return list != nullptr && list[0] == 0 ? std::optional(values) : std::nullopt;
}

int see_front_end(const char* bitcode, size_t size, const char* options, const Property* properties, Buffer** ptx,
                  Buffer** log) {
  if (step != nullptr) {
    step->properties = known_properties(properties);
    step->options = options != nullptr ? options : "";
  }
  return real_front_end(bitcode, size, options, properties, ptx, log);
}

/// It ends with one of its two tables.
std::string elf_file_at(const char* start) {
  Elf64_Ehdr header{};
  std::memcpy(&header, start, sizeof header);
  return {start, std::max(header.e_shoff + size_t{header.e_shnum} * header.e_shentsize,
                          header.e_phoff + size_t{header.e_phnum} * header.e_phentsize)};
}

template <typename... More>
Word see_assembler(Word operation, Word count, char** arguments, const char** cubin, More... more) {
  const bool is_watched = step != nullptr && static_cast<int>(operation) == assembling;
  const Strings words = is_watched ? Strings(arguments, arguments + static_cast<int>(count)) : Strings();
  const Word status = real_assembler(operation, count, arguments, cubin, more...);
  const auto input = std::ranges::find(words, "--input-as-string");
  if (words.end() - input < 2 || input == words.begin() || static_cast<int>(status) != 0) return status;
  step->words_before = {words.begin() + 1, input};
  step->words_after = {input + 2, words.end()};
  step->cubin = elf_file_at(*cubin);
  return status;
}

void* find_for_driver(void* library, const char* name) {
  void* const found = symbol_in(library, name);
  if (found != nullptr && name == std::string_view("NvCliCompileBitcode")) {
    real_front_end = reinterpret_cast<CompileBitcode*>(found);
    return reinterpret_cast<void*>(see_front_end);
  }
  if (found != nullptr && name == std::string_view("__cuda_CallJitEntryPoint")) {
    real_assembler = reinterpret_cast<EntryPoint*>(found);
    EntryPoint* const substitute = see_assembler;
    return reinterpret_cast<void*>(substitute);
  }
  return found;
}

}  // namespace

void stand_between(const std::string& driver_library) {
  redirect_imports(driver_library, {"dlsym"}, reinterpret_cast<void*>(find_for_driver));
}

ObservedStep observe(const std::function<void()>& work) {
  ObservedStep seen;
  step = &seen;
  const std::shared_ptr<void> forget(nullptr, [](void*) { step = nullptr; });
  work();
  return seen;
}

Libraries observed_libraries() {
  std::optional<Library> front_end = library_holding(reinterpret_cast<void*>(real_front_end));
  std::optional<Library> assembler = library_holding(reinterpret_cast<void*>(real_assembler));
  if (!front_end || !assembler) fail("the driver does not call the compiler's libraries");
  return {std::move(*front_end), std::move(*assembler)};
}

}  // namespace clkiln::nvidia
