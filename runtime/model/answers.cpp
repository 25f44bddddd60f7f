#include "runtime/model/answers.h"

#include <algorithm>

namespace clkiln {

const Answer* find_answer(const AnswerSet& answers, cl_uint name) {
  const auto found = std::ranges::find(answers, name, &Answer::name);
  return found == answers.end() ? nullptr : &*found;
}

Answer answer_to(const AnswerSet& answers, cl_uint name) {
  const Answer* found = find_answer(answers, name);
  return found != nullptr ? *found : Answer{name, CL_INVALID_VALUE, {}};
}

void set_answer(AnswerSet& answers, cl_uint name, Answer answer) {
  std::erase_if(answers, [&](const Answer& old) { return old.name == name; });
  answer.name = name;
  answers.push_back(std::move(answer));
}

const KernelAnswers* ProgramAnswers::kernel(std::string_view name) const {
  const auto found = std::ranges::find(kernels, name, &KernelAnswers::name);
  return found == kernels.end() ? nullptr : &*found;
}

}  // namespace clkiln
