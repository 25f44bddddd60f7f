// The inputs of a build without what cannot show in its result: comments, layout, and the order and spelling of -D.
// Builds with the same normal form can share an entry, if that shows no position.
#pragma once

#include "runtime/cache/key/key_inputs.h"
#include "runtime/cache/key/normal/tokens.h"
#include "runtime/model/answers.h"

namespace clkiln {

/// `inputs` describe `recipe`, whose files have their texts. Throws NoNormalForm.
KeyInputs normal_form(const KeyInputs& inputs, const Recipe& recipe);

/// Whether what a driver has made of `recipe` may hold a position, or a text that its normal form leaves out.
bool may_show_positions(const Recipe& recipe, const ProgramAnswers& answers, std::string_view binary);
bool log_may_show_positions(const Recipe& recipe, std::string_view log);

/// What a back end gets besides the front end's output.
KeyInputs back_end_inputs(KeyInputs inputs);

}  // namespace clkiln
