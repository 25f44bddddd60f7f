#include "runtime/cache/store/taking.h"

#include "runtime/cache/store/withholding.h"
#include "runtime/drivers/reported_options.h"

namespace clkiln {
namespace {

void give_own_answers(Entry& entry, const Recipe& recipe, const DriverRow& row) {
  AnswerSet& answers = entry.answers.build;
  if (const Answer* reported = find_answer(answers, CL_PROGRAM_BUILD_OPTIONS))
    set_answer(answers, CL_PROGRAM_BUILD_OPTIONS, options_answer(row, *reported, entry.options, recipe.options));
  const std::string theirs = entry.answers.log();
  const std::string ours = relocated_log(theirs, joined_options(entry.options, entry.input_options),
                                         joined_options(recipe.options, recipe.input_options()));
  if (ours != theirs) set_answer(answers, CL_PROGRAM_BUILD_LOG, Answer::of_text(ours));
}

void give_own_binary(Entry& entry, const Recipe& recipe, const DriverRow& row) {
  const std::optional<std::string> held = row.binaries->options(entry.binary);
  if (!held) return;
  // The driver may have had options of ours too.
  const size_t at = held->find(entry.options);
  const std::string options =
      at == std::string::npos ? recipe.options : std::string(*held).replace(at, entry.options.size(), recipe.options);
  entry.binary = row.binaries->mended(row.binaries->with_options(std::move(entry.binary), options), recipe);
}

}  // namespace

void give_own_options(Entry& entry, const Recipe& recipe, const DriverRow& row) {
  std::string input_options = recipe.input_options();
  if (entry.options == recipe.options && entry.input_options == input_options) return;
  give_own_answers(entry, recipe, row);
  if (entry.options != recipe.options) give_own_binary(entry, recipe, row);
  entry.options = recipe.options;
  entry.input_options = std::move(input_options);
}

void give_own_inputs(Entry& entry, KeyInputs key_inputs) {
  CacheKey key = key_inputs.digest();
  // An entry that serves other builds has nothing withheld that they need.
  if (key == entry.key && !entry.withheld.empty()) restore_withheld(entry, key_inputs);
  entry.key = std::move(key);
  entry.key_inputs = std::move(key_inputs);
  entry.withheld.clear();
  entry.blinded_inputs = {};
}

}  // namespace clkiln
