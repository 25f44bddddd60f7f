// ELF as GPU compilers use it: a list of named sections. Debian's libelf cannot be linked into a library statically,
// and pads what it writes, which IGC does not accept.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

struct ElfSection {
  std::string name;
  uint32_t type = 0;
  std::string bytes;
  /// Once it is loaded, which for a section without bytes is all that the file tells. Only reading sets it.
  uint64_t size = 0;
};

struct ElfFile {
  uint16_t type = 0;
  /// Without the null section and the table of names.
  std::vector<ElfSection> sections;
  uint16_t machine = 0;

  const ElfSection* find(uint32_t section_type) const;
  const ElfSection* find(std::string_view name) const;
};

bool is_elf(std::string_view bytes);
/// Throws Error unless `bytes` are a whole little-endian ELF file.
ElfFile read_elf(std::string_view bytes);
std::string write_elf(const ElfFile& file);
/// Throws Error unless `bytes` are a whole library or object for a processor. Such a file has no checksum, so this
/// finds what a crash leaves: a file that is cut short, or that has blocks of zeros in place of its tables or code.
void check_host_code(std::string_view bytes);
/// A 64-bit file without segments, with `section` added or in place of the one of its name, of which nothing stays.
std::string with_section(std::string bytes, const ElfSection& section);

struct ElfNote {
  std::string owner;
  uint32_t type = 0;
  std::string bytes;
};
/// Of a section or a segment.
std::vector<ElfNote> read_notes(std::string_view bytes);

}  // namespace clkiln
