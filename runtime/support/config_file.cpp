#include "runtime/support/config_file.h"

#include "runtime/support/toml.h"

namespace clkiln {
namespace {

Strings pieces_of(const toml::node& node, std::string_view key, const std::string& path) {
  if (const auto* text = node.as_string()) return {text->get()};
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
  for (const auto& [key, node] : table) values.emplace_back(key.str(), pieces_of(node, key.str(), path));
  return values;
}

}  // namespace

ConfigFile parse_config(std::string_view text, const std::string& path) {
  if (is_utf16(text)) fail("{}: it is UTF-16; save it as UTF-8", path);
  try {
    ConfigFile file;
    toml::table root = toml::parse(text);
    if (root["rule"].is_array_of_tables()) {
      for (const toml::node& rule : *root["rule"].as_array()) file.rules.push_back(flattened(*rule.as_table(), path));
      root.erase("rule");
    }
    file.values = flattened(root, path);
    return file;
  } catch (const toml::parse_error& error) {
    fail("{}:{}: {}", path, error.source().begin.line, error.description());
  }
}

}  // namespace clkiln
