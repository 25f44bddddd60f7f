#include "runtime/support/elf_file.h"

#include <elf.h>

#include <algorithm>

#include "runtime/support/byte_reader.h"

namespace clkiln {
namespace {

template <typename Header, typename Section>
ElfFile read_class(std::string_view bytes) {
  const auto header = value_at<Header>(bytes, 0);
  const std::string_view table = slice(bytes, header.e_shoff, uint64_t{header.e_shnum} * sizeof(Section));
  const auto section_at = [&](size_t index) { return value_at<Section>(table, index * sizeof(Section)); };
  const auto content_of = [&](const Section& section) {
    return section.sh_type == SHT_NOBITS ? "" : slice(bytes, section.sh_offset, section.sh_size);
  };
  const std::string_view names = content_of(section_at(header.e_shstrndx));
  ElfFile file{header.e_type, {}, header.e_machine};
  size_t total = 0;
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const Section section = section_at(index);
    // Intel's CPU runtime gives its sections no type.
    if ((section.sh_type == SHT_NULL && (index == 0 || section.sh_size == 0)) || index == header.e_shstrndx) continue;
    if (section.sh_name >= names.size()) fail("a section has no name");
    file.sections.push_back({std::string(before_nul(names.substr(section.sh_name, 4096))), section.sh_type,
                             std::string(content_of(section)), section.sh_size});
    total += file.sections.back().bytes.size();
    if (total > 2 * bytes.size()) fail("its sections overlap");
  }
  return file;
}

/// What follows the section moves by a multiple of 8 bytes, as it would have if the file had been made that way.
void replace_content(std::string& bytes, std::vector<Elf64_Shdr>& table, Elf64_Shdr& row, std::string content) {
  const uint64_t start = row.sh_offset;
  uint64_t end = start + slice(bytes, start, row.sh_size).size();
  while (end % 8 != 0 && end < bytes.size() && std::ranges::count(table, end, &Elf64_Shdr::sh_offset) == 0) ++end;
  row.sh_size = content.size();
  content.append((end - start - content.size()) % 8, '\0');
  bytes.replace(start, end - start, content);
  for (Elf64_Shdr& other : table) {
    if (other.sh_offset >= end) other.sh_offset += content.size() - (end - start);
  }
}

}  // namespace

const ElfSection* ElfFile::find(uint32_t section_type) const {
  const auto found = std::ranges::find(sections, section_type, &ElfSection::type);
  return found == sections.end() ? nullptr : &*found;
}

const ElfSection* ElfFile::find(std::string_view name) const {
  const auto found = std::ranges::find(sections, name, &ElfSection::name);
  return found == sections.end() ? nullptr : &*found;
}

bool is_elf(std::string_view bytes) { return bytes.starts_with(ELFMAG); }

ElfFile read_elf(std::string_view bytes) {
  if (!is_elf(bytes) || value_at<char>(bytes, EI_DATA) != ELFDATA2LSB) fail("it is not a little-endian ELF file");
  return bytes[EI_CLASS] == ELFCLASS32 ? read_class<Elf32_Ehdr, Elf32_Shdr>(bytes)
                                       : read_class<Elf64_Ehdr, Elf64_Shdr>(bytes);
}

void check_host_code(std::string_view bytes) {
  const std::string sector(512, '\0');
  const ElfFile file = read_elf(bytes);
  if (file.find(".text") == nullptr) fail("it holds no code");
  for (const ElfSection& section : file.sections) {
    const bool is_code = section.name.starts_with(".text");
    const bool is_table = matches_any({".dynamic", ".dynsym", ".dynstr", ".symtab", ".strtab", ".rela*"}, section.name);
    if ((!is_code && !is_table) || section.bytes.empty()) continue;
    const bool is_blank = section.bytes.find_first_not_of('\0') == std::string::npos;
    if (is_blank || find_in(section.bytes, sector) != std::string::npos) fail("it has zeros in {}", section.name);
  }
}

std::string write_elf(const ElfFile& file) {
  Elf64_Ehdr header{};
  std::memcpy(header.e_ident, ELFMAG "\2\1\1", EI_VERSION + 1);
  header.e_type = file.type;
  header.e_version = EV_CURRENT;
  header.e_ehsize = sizeof header;
  header.e_shoff = sizeof header;
  header.e_shentsize = sizeof(Elf64_Shdr);
  header.e_shnum = file.sections.size() + 2;
  header.e_shstrndx = header.e_shnum - 1;

  std::string table(sizeof(Elf64_Shdr), '\0');
  std::string names(1, '\0');
  std::string content;
  const auto add = [&](const std::string& name, uint32_t type, const std::string& bytes) {
    Elf64_Shdr section{};
    section.sh_name = names.size();
    names += name + '\0';
    section.sh_type = type;
    section.sh_offset = sizeof header + header.e_shnum * sizeof section + content.size();
    section.sh_size = bytes.size();
    section.sh_addralign = 1;
    table += bytes_of(section);
    content += bytes;
  };
  for (const ElfSection& section : file.sections) add(section.name, section.type, section.bytes);
  add(".shstrtab", SHT_STRTAB, names);
  return bytes_of(header) + table + content;
}

std::string with_section(std::string bytes, const ElfSection& section) {
  if (value_at<char>(bytes, EI_CLASS) != ELFCLASS64) fail("it is not a 64-bit ELF file");
  auto header = value_at<Elf64_Ehdr>(bytes, 0);
  std::vector<Elf64_Shdr> table;
  while (table.size() < header.e_shnum)
    table.push_back(value_at<Elf64_Shdr>(bytes, header.e_shoff + table.size() * sizeof(Elf64_Shdr)));
  if (header.e_shstrndx >= table.size()) fail("its sections have no names");
  const auto append = [&](Elf64_Shdr& row, std::string_view content) {
    row.sh_offset = bytes.size();
    row.sh_size = content.size();
    bytes += content;
  };
  const std::string names(slice(bytes, table[header.e_shstrndx].sh_offset, table[header.e_shstrndx].sh_size));
  auto row = std::ranges::find_if(
      table, [&](const Elf64_Shdr& one) { return one.sh_name < names.size() && section.name == &names[one.sh_name]; });
  if (header.e_shoff + table.size() * sizeof(Elf64_Shdr) == bytes.size()) bytes.resize(header.e_shoff);
  if (row == table.end()) {
    append(table[header.e_shstrndx], names + section.name + '\0');
    row = table.insert(row, {.sh_name = static_cast<Elf64_Word>(names.size()), .sh_type = section.type});
  }
  if (row->sh_size == 0)
    append(*row, section.bytes);
  else
    replace_content(bytes, table, *row, section.bytes);
  bytes.resize((bytes.size() + 7) / 8 * 8);
  header.e_shoff = bytes.size();
  header.e_shnum = table.size();
  for (const Elf64_Shdr& one : table) bytes += bytes_of(one);
  return bytes.replace(0, sizeof header, bytes_of(header));
}

std::vector<ElfNote> read_notes(std::string_view bytes) {
  std::vector<ElfNote> notes;
  for (ByteReader reader(bytes); !reader.done();) {
    const auto padded = [&](uint64_t size) {
      const std::string_view taken = reader.take(size);
      reader.take(std::min<uint64_t>(-size % 4, reader.rest().size()));
      return std::string(taken);
    };
    const auto header = reader.take<Elf64_Nhdr>();
    const std::string owner = padded(header.n_namesz);
    notes.push_back({std::string(before_nul(owner)), header.n_type, padded(header.n_descsz)});
  }
  return notes;
}

}  // namespace clkiln
