#include "runtime/cache/key/headers/scan.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/key/headers/plain_text.h"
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
    } else if (matches_any({"include", "include_next", "import", "embed", "__include_macros"}, name)) {
      scan.includes.push_back(operand);
    }
  }
}

/// Takes blanks, and then an identifier if there is one, off the end of `text`.
std::string_view take_last_word(std::string_view& text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  size_t start = text.size();
  while (start > 0 && is_identifier_character(text[start - 1])) --start;
  const std::string_view word = text.substr(start);
  text.remove_suffix(word.size());
  return word;
}

/// Whether the place `at` follows one of these directives, with nothing in between.
bool follows_directive(std::string_view text, size_t at, Names names) {
  std::string_view before = text.substr(0, at);
  if (!matches_any(names, take_last_word(before)) || !take_last_word(before).empty()) return false;
  const size_t marker = before.ends_with('#') ? 1 : before.ends_with("%:") ? 2 : 0;
  return marker > 0 && starts_line(text, before.size() - marker);
}

/// Follows the uses of `__has_include` and its relatives, in the order of the text.
class ExistenceTests {
 public:
  explicit ExistenceTests(Scan& scan) : scan_(scan), text_(scan.text) {}

  void note(size_t at, size_t size) {
    if (at >= line_end_) enter_line(at);
    if (is_only_tested(text_, at) || follows_directive(text_, at, {"define"}) ||
        matches_any({"else", "endif"}, directive_))
      return;
    std::string_view operand = skip_blanks(text_.substr(at + size, line_end_ - at - size));
    if (!operand.starts_with('(') || !matches_any({"if", "elif"}, directive_) || at < operand_end_)
      throw Bypass("uses __has_include through a macro");
    operand = skip_blanks(operand.substr(1));
    size_t end = 0;
    if (operand.starts_with('"') || operand.starts_with('<')) {
      end = std::min(operand.find(operand[0] == '<' ? '>' : '"', 1), operand.size() - 1) + 1;
      // In a macro's argument, the words between angle brackets are expanded.
      if (operand[0] == '<' && at > first_call_) throw Bypass("uses __has_include after a macro's call");
    } else {
      for (int depth = 0; end < operand.size() && (depth > 0 || operand[end] != ')'); ++end)
        depth += static_cast<int>(operand[end] == '(') - static_cast<int>(operand[end] == ')');
    }
    scan_.includes.push_back(operand.substr(0, end));
    operand_end_ = operand.data() + end - text_.data();
  }

 private:
  void enter_line(size_t at) {
    const size_t start = text_.rfind('\n', at) + 1;
    const std::string_view line = rest_of_line(text_, start);
    line_end_ = start + line.size();
    const size_t marker = line.find_first_of("#%");
    const bool is_directive = marker != npos && starts_line(text_, start + marker);
    directive_ =
        is_directive
            ? identifier_at(skip_blanks(line.substr(std::min(line.size(), marker + (line[marker] == '#' ? 1 : 2)))), 0)
            : "";
    first_call_ = npos;
    for (size_t open = 0; first_call_ == npos && (open = line.find('(', open)) != npos; ++open) {
      std::string_view before = line.substr(0, open);
      const std::string_view called = take_last_word(before);
      if (!called.empty() && !matches_any({"if", "elif", "defined", "__has_*"}, called)) first_call_ = start + open;
    }
  }

  Scan& scan_;
  const std::string_view text_;
  size_t line_end_ = 0;
  std::string_view directive_;
  /// Where the line first calls a macro.
  size_t first_call_ = npos;
  size_t operand_end_ = 0;
};

void find_reserved_words(Scan& scan) {
  const std::string_view text = scan.text;
  std::set<std::string_view> words;
  ExistenceTests tests(scan);
  for (size_t at = 0; (at = text.find("__", at)) != npos;) {
    while (at > 0 && is_identifier_character(text[at - 1])) --at;
    const std::string_view word = identifier_at(text, at);
    if (matches_any(existence_tests, word)) tests.note(at, word.size());
    if (word.starts_with("__") || word.ends_with("__")) words.insert(word);
    at += word.size();
  }
  scan.reserved_words.assign(words.begin(), words.end());
}

/// These read files by rules of their own. They are sought anywhere, since _Pragma can take them from a macro.
void refuse_file_pragmas(std::string_view text) {
  for (const std::string_view word : {"dependency", "module"}) {
    for (size_t at = 0; (at = find_in(text, word, at)) != npos; ++at) {
      std::string_view before = text.substr(0, at);
      if (before.empty() || !is_blank(before.back())) continue;
      if (matches_any({"GCC", "clang"}, take_last_word(before))) throw Bypass(fmt::format("uses the pragma {}", word));
    }
  }
}

/// The assembler takes its words in any case, and a string may come in pieces.
bool has_assembler_word(std::string_view text) {
  for (size_t at = 0; (at = text.find('.', at)) != npos;) {
    std::string word;
    for (++at; at < text.size() && word.size() < 6; ++at) {
      if (text[at] == '"' || is_blank(text[at]) || text[at] == '\n') continue;
      word += static_cast<char>(text[at] | 0x20);
      if (!std::string_view("incbin").starts_with(word) && !std::string_view("includ").starts_with(word)) break;
    }
    if (word == "incbin" || word == "includ") return true;
  }
  return false;
}

}  // namespace

Scan::Scan(std::string source)
    : text(plain_text(std::move(source))),
      pastes(contains(text, "##") || contains(text, "%:%:")),
      names_assembler_file(has_assembler_word(text)) {
  find_directives(*this, "#");
  find_directives(*this, "%:");
  find_reserved_words(*this);
  refuse_file_pragmas(text);
  for (auto* parts : {&includes, &definitions}) std::ranges::sort(*parts, {}, &std::string_view::data);
}

bool is_only_tested(std::string_view text, size_t at) {
  std::string_view before = text.substr(0, at);
  std::string_view word = take_last_word(before);
  if (word.empty() && before.ends_with('(')) {
    before.remove_suffix(1);
    word = take_last_word(before);
  }
  return word == "defined" || follows_directive(text, at, {"ifdef", "ifndef", "elifdef", "elifndef", "undef"});
}

std::shared_ptr<const ScannedHeader> remembered_scan(const std::string& digest, std::string content) {
  struct Memory {
    std::mutex mutex;
    std::map<std::string, std::shared_ptr<const ScannedHeader>> scans;
    size_t bytes = 0;
  };
  static Memory& memory = *new Memory;  // never destroyed: applications build from exit handlers
  // Only ever tried: after a fork, the thread that holds it may not exist.
  if (const std::unique_lock lock(memory.mutex, std::try_to_lock); lock) {
    if (const auto found = memory.scans.find(digest); found != memory.scans.end()) return found->second;
  }
  auto header = std::make_shared<const ScannedHeader>(std::move(content));
  if (const std::unique_lock lock(memory.mutex, std::try_to_lock); lock) {
    memory.bytes += header->content.capacity() + header->scan.text.capacity() + sizeof(ScannedHeader);
    if (memory.bytes <= size_t{32} << 20) {
      memory.scans.emplace(digest, header);
    } else {
      memory.scans.clear();
      memory.bytes = 0;
    }
  }
  return header;
}

}  // namespace clkiln
