#include "runtime/cache/store/withholding.h"

#include <algorithm>

#include "runtime/cache/key/blinding.h"
#include "runtime/support/encryption.h"

namespace clkiln {
namespace {

struct Quotations {
  AnswerSet info;
  AnswerSet build;
  CLKILN_FIELDS(info, build)
};

std::string secret_of(const KeyInputs& key_inputs) {
  Packer secret;
  secret("the secret of an entry");
  for (const Fact& fact : key_inputs.facts) secret(fact.about, fact.name, fact.value);
  return secret.bytes;
}

void move_answer(cl_uint name, AnswerSet& from, AnswerSet& to) {
  if (const Answer* answer = find_answer(from, name)) to.push_back(*answer);
  std::erase_if(from, [&](const Answer& answer) { return answer.name == name; });
}

/// A compiler that keeps a text keeps all of it, so one line that is no mere name stands for the rest.
bool holds_longest_line(std::string_view binary, std::string_view text) {
  std::string_view longest;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    if (const std::string_view line = trim(text.substr(start, end - start)); line.size() > longest.size())
      longest = line;
    start = end + 1;
  }
  return contains(longest, " ") && find_in(binary, longest) != std::string_view::npos;
}

bool holds_source_text(std::string_view binary, const Recipe& recipe) {
  const auto holds = [&](std::string_view text) { return holds_longest_line(binary, text); };
  return (recipe.language == Language::opencl_c && std::ranges::any_of(recipe.sources, holds)) ||
         std::ranges::any_of(recipe.headers, holds, &EmbeddedHeader::text) ||
         std::ranges::any_of(recipe.files,
                             [&](const FoundHeader& header) { return header.text && holds(*header.text); }) ||
         std::ranges::any_of(recipe.inputs, [&](const Recipe& input) { return holds_source_text(binary, input); });
}

}  // namespace

Entry with_source_withheld(Entry entry) {
  if (!entry.withheld.empty()) return entry;
  Quotations quotations;
  move_answer(CL_PROGRAM_SOURCE, entry.answers.info, quotations.info);
  move_answer(CL_PROGRAM_IL, entry.answers.info, quotations.info);
  // The log of such an entry quotes nothing, and serves builds that cannot work the secret out.
  if (entry.normal_key.empty()) move_answer(CL_PROGRAM_BUILD_LOG, entry.answers.build, quotations.build);
  entry.withheld = encrypt(pack(quotations), secret_of(entry.key_inputs));
  entry.blinded_inputs = blinded(entry.key_inputs);
  entry.made_in.clear();
  std::erase_if(entry.key_inputs.facts, std::not_fn(may_be_told));
  return entry;
}

void restore_withheld(Entry& entry, const KeyInputs& key_inputs) {
  const auto quotations = unpack<Quotations>(decrypt(entry.withheld, secret_of(key_inputs)));
  std::ranges::copy(quotations.info, std::back_inserter(entry.answers.info));
  std::ranges::copy(quotations.build, std::back_inserter(entry.answers.build));
}

void set_binary(Entry& entry, std::string binary, const Recipe& recipe) {
  entry.holds_source = holds_source_text(binary, recipe);
  entry.binary = std::move(binary);
}

}  // namespace clkiln
