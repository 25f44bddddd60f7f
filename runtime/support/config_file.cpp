#include "runtime/support/config_file.h"

// toml++ asserts things of its input that it goes on to check, so `[=]` would end the application.
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

namespace clkiln {
namespace {

// toml++ 3.3 can crash on a letter beyond ASCII outside a string. So it gets each such byte as this mark and two
// digits.
constexpr char byte_mark = '`';

std::string as_ascii(std::string_view text) {
  std::string ascii;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    ascii += byte > 0x7f || c == byte_mark ? fmt::format("{}{:02x}", byte_mark, byte) : std::string{c};
  }
  return ascii;
}

std::string from_ascii(std::string_view ascii) {
  std::string text(ascii);
  for (size_t at = text.find(byte_mark); at != std::string::npos; at = text.find(byte_mark, at + 1))
    text.replace(at, 3, 1, static_cast<char>(std::strtoul(text.substr(at + 1, 2).c_str(), nullptr, 16)));
  return text;
}

Strings pieces_of(const toml::node& node, std::string_view key, const std::string& path) {
  if (const auto* text = node.as_string()) return {from_ascii(text->get())};
  if (const auto* number = node.as_integer()) return {std::to_string(number->get())};
  if (const auto* number = node.as_floating_point()) return {fmt::format("{}", number->get())};
  if (const auto* flag = node.as_boolean()) return {flag->get() ? "on" : "off"};
  const auto* list = node.as_array();
  if (list == nullptr)
    fail("{}:{}: {} must be text, a number, true, false or a list", path, node.source().begin.line, key);
  Strings pieces;
  for (const toml::node& element : *list) {
    for (std::string& piece : pieces_of(element, key, path)) pieces.push_back(std::move(piece));
  }
  return pieces;
}

ConfigFile::Table flattened(const toml::table& table, const std::string& path) {
  ConfigFile::Table values;
  for (const auto& [key, node] : table) values.emplace_back(from_ascii(key.str()), pieces_of(node, key.str(), path));
  return values;
}

}  // namespace

ConfigFile parse_config(std::string_view text, const std::string& path) {
  if (is_utf16(text)) fail("{}: it is UTF-16; save it as UTF-8", path);
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  try {
    ConfigFile file;
    toml::table root = toml::parse(as_ascii(text));
    if (root["rule"].is_array_of_tables()) {
      for (const toml::node& rule : *root["rule"].as_array()) file.rules.push_back(flattened(*rule.as_table(), path));
      root.erase("rule");
    }
    file.values = flattened(root, path);
    return file;
  } catch (const toml::parse_error& error) {
    fail("{}:{}: {}", path, error.source().begin.line,
         replace_all(error.description(), "'`'", "a character that needs plain quotes around it"));
  }
}

}  // namespace clkiln
