// Counters as `stats` and `run` give them.
#pragma once

#include <nlohmann/json.hpp>

#include "tools/lib/upkeep/journal_sums.h"

namespace clkiln {

using Json = nlohmann::ordered_json;

Json as_json(const Counters& counters);
/// With a line's end. Users' text that is not UTF-8 gets replacement characters.
std::string json_text(const Json& value);

}  // namespace clkiln
