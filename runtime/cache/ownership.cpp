#include "runtime/cache/ownership.h"

#include "runtime/cache/folder.h"
#include "runtime/model/recipe.h"
#include "runtime/support/elf_file.h"
#include "runtime/support/envelope.h"

namespace clkiln {
namespace {

bool has_our_content(Part part, const std::string& name, const File& file) {
  if (part == Part::tmp) return true;  // its name says whose it is
  if (part == Part::sources && name.ends_with(".cl")) return name.ends_with(mark_of_source(file.read_all()) + ".cl");
  const std::string start = file.read_at(0, envelope_header_size);
  if (part == Part::sources) return is_elf(start);
  // A lock is empty, and a crash of the machine can leave any file empty or filled with zeros.
  const bool is_blank = start.find_first_not_of('\0') == std::string::npos;
  return start.starts_with(envelope_magic) || (is_blank && (is_key(name) || part == Part::locks));
}

}  // namespace

bool has_our_name(Part part, const std::string& name) {
  const PartRow& row = row_of(part);
  if (row.files == "KEY") return is_key(name);
  if (row.files.empty()) return name == row.name;
  const std::string patterns = replace_all(row.files, "HASH", join(Strings(16, "[0-9a-f]"), ""));
  return std::ranges::any_of(split(patterns, " "), [&](const std::string& pattern) { return matches(pattern, name); });
}

bool is_our_file(Part part, const std::string& path) {
  const std::string name = name_of(path);
  const File file = has_our_name(part, name) ? File::open(path, Access::read_unless_link) : File();
  try {
    return file && file.status().is_regular && has_our_content(part, name, file);
  } catch (const Error&) {
    return false;  // what cannot be read is left alone
  }
}

}  // namespace clkiln
