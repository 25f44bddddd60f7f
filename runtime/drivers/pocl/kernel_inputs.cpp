#include "runtime/drivers/pocl/kernel_inputs.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "runtime/model/c_text.h"
#include "runtime/support/byte_reader.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

/// A function, variable, type, group of attributes or node of metadata, or a line about the whole module.
struct Item {
  /// With its sigil. Empty for a line that has none.
  std::string_view name;
  std::string_view text;
  /// The items that `text` names, in order.
  std::vector<uint32_t> references;
  /// Of `text` without the numbers that only tell items apart. Empty until it is needed.
  std::string digest;

  bool is_variable() const { return text.starts_with('@'); }
  bool has_linkage(std::string_view linkage) const {
    return text.substr(name.size()).starts_with(fmt::format(" = {} ", linkage));
  }
  bool is_private_constant() const {
    return has_linkage("private") && contains(text.substr(0, name.size() + 48), " constant ");
  }
  bool is_cache_defeater() const { return name.starts_with("@pyopencl_defeat_cache_"); }
};

bool is_name_character(char c) { return is_identifier_character(c) || c == '.' || c == '$' || c == '-'; }

/// A string has no quote inside, since that is written as \22.
size_t end_of_string(std::string_view text, size_t start) {
  const size_t end = text.find('"', start + 1);
  if (end == npos) fail("a string does not end");
  return end + 1;
}

std::string_view name_at(std::string_view text, size_t sigil) {
  size_t end = sigil + 1;
  if (end < text.size() && text[end] == '"') return text.substr(sigil, end_of_string(text, end) - sigil);
  while (end < text.size() && is_name_character(text[end])) ++end;
  return text.substr(sigil, end - sigil);
}

std::string_view name_of_item(std::string_view text) {
  constexpr std::string_view attributes = "attributes ";
  if (contains("@%!", text.substr(0, 1))) return name_at(text, 0);
  if (text.starts_with(attributes)) return name_at(text, attributes.size());
  const bool is_function = text.starts_with("define ") || text.starts_with("declare ");
  return is_function && contains(text, "@") ? name_at(text, text.find('@')) : "";
}

/// LLVM numbers some things through the whole module, and types even through all modules of a process.
std::string_view lasting_part_of_name(const Item& item) {
  const std::string_view name = item.name;
  const std::string_view without_number = name.substr(0, name.find_last_not_of("0123456789") + 1);
  if (name.starts_with('#') || without_number == "!") return without_number;
  if (item.is_cache_defeater()) return "@pyopencl_defeat_cache_";
  const bool may_be_numbered = name.starts_with('%') || (item.is_variable() && item.is_private_constant());
  return may_be_numbered && without_number.ends_with('.') ? without_number.substr(0, without_number.size() - 1) : name;
}

class Module {
 public:
  Module(std::string_view text, Optimiser optimiser) {
    read_items(text);
    // In a module from SPIR-V, PoCL makes an argument of each variable in local memory.
    const bool keeps_all = optimiser == Optimiser::is_off || indices_.contains("!spirv.Source");
    for (uint32_t index = 0; index < items_.size(); ++index) {
      const Item& item = items_[index];
      if (item.is_variable()) variables_.push_back(index);
      if (is_always_there(index) || (keeps_all && item.is_variable())) roots_.push_back(index);
    }
  }

  std::string digest_of(const std::string& kernel) {
    const auto found = indices_.find("@" + kernel);
    if (found == indices_.end()) fail("it has no kernel {}", kernel);
    std::vector<uint32_t> order = roots_;
    order.push_back(found->second);
    const std::unordered_map<uint32_t, uint32_t> places = add_all_that_they_need(order);
    std::string facts;
    for (const uint32_t index : order) {
      facts += items_[index].digest;
      for (const uint32_t reference : items_[index].references) facts += bytes_of(places.at(reference));
    }
    // Their order is that of the data in the library.
    for (const uint32_t variable : variables_) {
      if (places.contains(variable)) facts += bytes_of(places.at(variable));
    }
    return digest(facts);
  }

 private:
  void read_items(std::string_view text) {
    while (!text.empty()) {
      const std::string_view ending = text.starts_with("define ") ? "\n}\n" : "\n";
      const size_t end = find_in(text, ending);
      if (end == npos) fail("it is cut short");
      const std::string_view item = text.substr(0, end);
      text.remove_prefix(end + ending.size());
      if (item.empty() || item.starts_with(';') || item.starts_with("source_filename ")) continue;
      const std::string_view name = name_of_item(item);
      if (!name.empty() && !indices_.emplace(name, items_.size()).second) fail("it has {} twice", name);
      if (item.starts_with('@')) note_owner(name, items_.size());
      items_.push_back({name, item});
    }
  }

  /// PoCL gives a function the variables that are named after it, whether it uses them or not.
  void note_owner(std::string_view variable, uint32_t index) {
    if (variable.starts_with("@\"")) fail("the name {} is quoted", variable);
    if (contains(variable, ".")) owned_.emplace(variable.substr(0, variable.find('.')), index);
  }

  bool is_always_there(uint32_t index) {
    const Item& item = items_[index];
    if (item.name.empty() || (item.name.starts_with('!') && !is_digit(item.name.at(1)))) return true;
    if (!item.is_variable()) return false;
    const auto is_symbol = [&](uint32_t other) { return other != index && items_[other].name.starts_with('@'); };
    const bool is_hidden = item.has_linkage("private") || item.has_linkage("internal");
    return !is_hidden ||
           (contains(item.text.substr(1), "@") && std::ranges::any_of(scanned(index).references, is_symbol));
  }

  const Item& scanned(uint32_t index) {
    Item& item = items_[index];
    if (!item.digest.empty()) return item;
    std::string text(lasting_part_of_name(item));
    size_t copied = 0;
    for (size_t at = 0; (at = item.text.find_first_of("@%!#\"", at)) != npos;) {
      if (item.text[at] == '"') {
        at = end_of_string(item.text, at);
        continue;
      }
      const std::string_view name = name_at(item.text, at);
      if (const auto other = indices_.find(name); other != indices_.end()) {
        item.references.push_back(other->second);
        text.append(item.text.substr(copied, at - copied)).push_back('\0');
        copied = at + name.size();
      }
      at += name.size();
    }
    item.digest = digest(text.append(item.text.substr(copied)));
    const auto [first, end] = owned_.equal_range(item.name);
    for (auto owned = first; owned != end; ++owned) item.references.push_back(owned->second);
    return item;
  }

  /// Returns the place of each item in `order`.
  std::unordered_map<uint32_t, uint32_t> add_all_that_they_need(std::vector<uint32_t>& order) {
    std::unordered_map<uint32_t, uint32_t> places;
    for (size_t place = 0; place < order.size(); ++place) places.emplace(order[place], place);
    for (size_t next = 0; next < order.size(); ++next) {
      for (const uint32_t reference : scanned(order[next]).references) {
        if (places.emplace(reference, order.size()).second) order.push_back(reference);
      }
    }
    return places;
  }

  std::vector<Item> items_;
  std::unordered_map<std::string_view, uint32_t> indices_;
  /// By the name of a function.
  std::multimap<std::string_view, uint32_t> owned_;
  std::vector<uint32_t> variables_;
  std::vector<uint32_t> roots_;
};

}  // namespace

Strings digests_of_kernels(std::string_view module, const Strings& kernels, Optimiser optimiser) {
  Module items(module, optimiser);
  Strings digests;
  for (const std::string& kernel : kernels) digests.push_back(items.digest_of(kernel));
  return digests;
}

}  // namespace clkiln
