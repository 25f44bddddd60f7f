#include "runtime/cache/key/headers/vocabulary.h"

#include <algorithm>

#include "runtime/model/c_text.h"
#include "runtime/support/text.h"

namespace clkiln {
namespace {

/// Calls `visit` with each place at which `word` is a whole identifier, until it returns false. Returns whether it
/// never did.
template <typename Visit>
bool for_each_use(std::string_view text, std::string_view word, const Visit& visit) {
  for (size_t at = 0; (at = find_in(text, word, at)) != npos;) {
    const size_t size = identifier_at(text, at).size();
    if (size == word.size() && (at == 0 || !is_identifier_character(text[at - 1])) && !visit(&text[at])) return false;
    at += size;
  }
  return true;
}

/// The one of `parts`, which are in the order of their text, that holds `place`.
const std::string_view* part_holding(const std::vector<std::string_view>& parts, const char* place) {
  const auto next = std::ranges::upper_bound(parts, place, {}, &std::string_view::data);
  return next != parts.begin() && place < next[-1].data() + next[-1].size() ? &next[-1] : nullptr;
}

}  // namespace

bool Vocabulary::has(std::string_view word) const {
  const bool reserved = word.starts_with("__") || word.ends_with("__");
  if (const auto known = known_.find(word); known != known_.end()) return known->second;
  return known_[std::string(word)] = std::ranges::any_of(scans_, [&](const Scan* scan) {
           return reserved ? std::ranges::binary_search(scan->reserved_words, word)
                           : !for_each_use(scan->text, word, [](const char*) { return false; });
         });
}

bool Vocabulary::may_use(std::string_view word) const { return has(word) || may_paste(word); }

bool Vocabulary::may_paste(std::string_view word) const {
  if (std::ranges::none_of(scans_, &Scan::pastes)) return false;
  // Large sources hold nearly every single letter, so a word may come letter by letter only if there is a sign of that.
  bool suspected = false;
  for (size_t size = 2; size < word.size() && word.starts_with("__"); ++size)
    suspected =
        suspected || has(word.substr(0, size)) || (word.ends_with("__") && has(word.substr(word.size() - size)));
  const size_t most = suspected ? word.size() : 3;

  // For each start of the word, the fewest pieces with letters that make it.
  std::vector<size_t> pieces(word.size() + 1, most + 1);
  pieces[0] = 0;
  for (size_t start = 0; start < word.size(); ++start) {
    for (size_t end = start + 1; end <= word.size() && end - start < word.size(); ++end) {
      const std::string_view piece = word.substr(start, end - start);
      const size_t count = pieces[start] + (piece.find_first_not_of('_') != npos ? 1 : 0);
      if (count < pieces[end] && has(piece)) pieces[end] = count;
    }
  }
  return pieces.back() <= most;
}

bool Vocabulary::only_names_headers(std::string_view macro) const {
  constexpr size_t most_carriers = 16;
  // The macro, and those that are defined in terms of it.
  std::vector<std::string_view> carriers{macro};
  for (size_t i = 0; i < carriers.size(); ++i) {
    if (i == most_carriers || may_paste(carriers[i])) return false;
    for (const Scan* scan : scans_) {
      const bool confined = for_each_use(scan->text, carriers[i], [&](const char* place) {
        if (const std::string_view* definition = part_holding(scan->definitions, place)) {
          const std::string_view name = identifier_at(*definition, 0);
          if (!name.empty() && std::ranges::count(carriers, name) == 0) carriers.push_back(name);
          return carriers.size() <= most_carriers;
        }
        return part_holding(scan->includes, place) != nullptr || is_only_tested(scan->text, place - scan->text.data());
      });
      if (!confined) return false;
    }
  }
  return true;
}

}  // namespace clkiln
