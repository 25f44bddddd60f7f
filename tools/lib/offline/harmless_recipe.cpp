#include "tools/lib/offline/harmless_recipe.h"

#include <algorithm>

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/key/key_options.h"

namespace clkiln {

void make_harmless(Recipe& recipe) {
  if (recipe.step > Step::link || recipe.language > Language::il)
    throw Bypass("it takes a binary, which belongs to one driver");
  check_options_are_modelled(recipe.options);
  for (const Option& option : parse_options(recipe.options)) {
    // A driver that does not know quotes would take what follows a space for another option.
    const Strings words = split(option.plain(), " \t\r\n\f\v");
    if (std::any_of(words.begin() + 1, words.end(), [](const std::string& word) {
          return matches_any({"-*", "@*"}, word);
        }))
      throw Bypass(fmt::format("option {} may hide another", option.text));
  }
  if (!without_options(recipe.internal_options, joined_options(gtpin_option, "-cl-kernel-debug-enable")).empty())
    throw Bypass("it has internal options that clkiln does not add");
  recipe.hidden_macro = recipe.internal_options.empty() ? "" : safe_file_name(recipe.hidden_macro);
  recipe.may_differ_from_driver = false;
  recipe.starts_elsewhere = false;
  recipe.layers_below.clear();
  std::ranges::for_each(recipe.inputs, make_harmless);
}

}  // namespace clkiln
