#include "runtime/cache/headers/scan.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "runtime/cache/bypass.h"
#include "runtime/cache/headers/plain_text.h"
#include "runtime/model/c_text.h"

namespace clkiln {
namespace {

std::string_view rest_of_line(std::string_view text, size_t at) { return text.substr(at, text.find('\n', at) - at); }

/// Bytes outside ASCII count as space here: they can be a byte-order mark, or one of Unicode's spaces.
bool starts_line(std::string_view text, size_t at) {
  while (at > 0 && (is_blank(text[at - 1]) || static_cast<unsigned char>(text[at - 1]) >= 0x80)) --at;
  return at == 0 || text[at - 1] == '\n';
}

void find_directives(Scan& scan, std::string_view marker) {
  const std::string_view text = scan.text;
  for (size_t at = 0; (at = text.find(marker, at)) != npos; ++at) {
    if (!starts_line(text, at)) continue;
    const std::string_view line = skip_blanks(rest_of_line(text, at + marker.size()));
    const std::string_view name = identifier_at(line, 0);
    const std::string_view operand = skip_blanks(line.substr(name.size()));
    if (name == "define") {
      scan.definitions.push_back(operand);
    } else if (matches_any("include include_next import embed __include_macros", name)) {
      scan.includes.push_back(operand);
    }
  }
}

/// `at` is the place of `__has_include` or a relative.
void note_existence_test(Scan& scan, size_t at, size_t size) {
  const std::string_view text = scan.text;
  const size_t line = text.rfind('\n', at) + 1;
  const Strings before = split(text.substr(line, at - line), " \t\f\v#%:(!&|");
  if (!before.empty() && matches_any("*defined *ifdef *ifndef undef define endif", before.back())) return;
  std::string_view operand = skip_blanks(rest_of_line(text, at + size));
  const bool called = operand.starts_with('(');
  if (called) operand = skip_blanks(operand.substr(1));
  const bool literal = operand.starts_with('"') || operand.starts_with('<');
  const bool in_condition = !before.empty() && matches_any("if elif", before.front());
  if (!called || (!literal && !in_condition)) throw Bypass("uses __has_include through a macro");
  size_t end = 0;
  for (int depth = 0; !literal && end < operand.size() && (depth > 0 || operand[end] != ')'); ++end) {
    depth += static_cast<int>(operand[end] == '(') - static_cast<int>(operand[end] == ')');
  }
  scan.includes.push_back(literal ? operand : operand.substr(0, end));
}

void find_reserved_words(Scan& scan) {
  const std::string_view text = scan.text;
  std::set<std::string_view> words;
  for (size_t at = 0; (at = text.find("__", at)) != npos;) {
    while (at > 0 && is_identifier_character(text[at - 1])) --at;
    const std::string_view word = identifier_at(text, at);
    if (word.starts_with("__has_include") || word == "__has_embed") note_existence_test(scan, at, word.size());
    if (word.starts_with("__") || word.ends_with("__")) words.insert(word);
    at += word.size();
  }
  scan.reserved_words.assign(words.begin(), words.end());
}

}  // namespace

Scan::Scan(std::string source) : text(plain_text(std::move(source))) {
  find_directives(*this, "#");
  find_directives(*this, "%:");
  find_reserved_words(*this);
}

std::shared_ptr<const Scan> remembered_scan(const std::string& digest, std::string content) {
  struct Memory {
    std::mutex mutex;
    std::map<std::string, std::shared_ptr<const Scan>> scans;
    size_t bytes = 0;
  };
  static Memory& memory = *new Memory;  // never destroyed: applications build from exit handlers
  // Only ever tried: after a fork, the thread that holds it may not exist.
  if (const std::unique_lock lock(memory.mutex, std::try_to_lock); lock) {
    if (const auto found = memory.scans.find(digest); found != memory.scans.end()) return found->second;
  }
  auto scan = std::make_shared<const Scan>(std::move(content));
  if (const std::unique_lock lock(memory.mutex, std::try_to_lock); lock) {
    memory.bytes += scan->text.capacity() + sizeof(Scan);
    if (memory.bytes <= size_t{32} << 20) {
      memory.scans.emplace(digest, scan);
    } else {
      memory.scans.clear();
      memory.bytes = 0;
    }
  }
  return scan;
}

}  // namespace clkiln
