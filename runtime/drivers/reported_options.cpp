#include "runtime/drivers/reported_options.h"

#include <algorithm>

namespace clkiln {

Strings words_as_reported(const DriverRow& row, const std::string& options) {
  Strings words = split(options, " ");
  for (const Spelling& spelling : row.options.reported_options) {
    const auto is_respelled = [&](const std::string& word) { return matches_any(spelling.words, word); };
    std::ranges::replace_if(words, is_respelled, std::string(spelling.meaning));
  }
  std::erase(words, "");
  return words;
}

Answer options_answer(const DriverRow& row, const Answer& reported, const std::string& recorded,
                      const std::string& asked) {
  std::string text = reported.text();
  if (reported.code != CL_SUCCESS || recorded == asked) return reported;
  const std::string tidied = join(words_as_reported(row, recorded), " ");
  const std::string asked_tidied = join(words_as_reported(row, asked), " ");
  // Options that were tidy already do not show that the driver tidies them.
  const bool tidies = row.options.reported_options.size() > 0 && !contains(asked, "\"");
  if (text == recorded) return Answer::of_text(tidies ? asked_tidied : asked);
  if (!tidied.empty() && text.starts_with(tidied)) return Answer::of_text(asked_tidied + text.substr(tidied.size()));
  // Options with quotes are tidied in other ways, but then only include folders can differ between the two.
  const Strings theirs = include_folders(recorded);
  const Strings ours = include_folders(asked);
  size_t at = 0;
  for (size_t i = 0; i < std::min(theirs.size(), ours.size()); ++i) {
    const size_t option =
        std::min({text.find("-I" + theirs[i], at), text.find("-I " + theirs[i], at), text.find("=" + theirs[i], at)});
    if (option == std::string::npos) return Answer::of_text(asked);
    const size_t length_of_flag = text[option] == '=' ? 1 : 2;
    at = text.find(theirs[i], option + length_of_flag);
    text.replace(at, theirs[i].size(), ours[i]);
    at += ours[i].size();
  }
  return Answer::of_text(text);
}

}  // namespace clkiln
