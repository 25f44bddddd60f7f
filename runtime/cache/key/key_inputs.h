// The facts that decide what a build produces. Their digest is the key, and their differences explain a miss.
#pragma once

#include <optional>

#include "runtime/cache/key/identity.h"
#include "runtime/model/recipe.h"

namespace clkiln {

struct Fact {
  enum class About : uint8_t {
    step,
    source,
    constant,
    embedded_header,
    input,
    option,
    header,
    path,
    variable,
    config_file,
    driver,
    device,
    rules,
    layers
  };
  About about = About::step;
  std::string name;
  std::string value;
  /// How to speak of it. Not part of the key.
  std::string shown;
  CLKILN_FIELDS(about, name, value, shown)
};

struct KeyInputs {
  std::vector<Fact> facts;
  /// Not stored: tells whether a header was touched since.
  std::string header_versions;
  /// Not stored: the paths whose coming or going would change the facts.
  Strings looked_at;
  /// Not stored: the headers.
  std::vector<FoundHeader> headers;
  /// Not stored: the options, with those that the driver takes from variables and files.
  std::string all_options;
  /// Not stored: a digest of those facts whose change the driver's own cache could miss. Empty if there are none.
  std::string missed_by_own_cache;
  CLKILN_FIELDS(facts)

  /// Of the facts about `about` alone, if given.
  std::string digest(std::optional<Fact::About> about = std::nullopt) const;
  bool has(Fact::About about) const;
  /// That of the first fact about `about`, or empty.
  std::string value_of(Fact::About about) const;
  /// Where `debug` has changed the source, the value that its fact would have had. Otherwise empty.
  std::string source_without_debug() const;
  /// The digest of the result is the key of that device's entry.
  KeyInputs on(const Device& device) const;
};

/// Describes `recipe` as this process, in its working folder and environment, would build it now.
/// Throws Bypass if that cannot be done completely.
KeyInputs describe(const Recipe& recipe, const Driver& driver);

/// The first of `devices` for which an entry with these `key_inputs` was built, by the same build of its driver.
std::optional<Device> device_of(const KeyInputs& key_inputs, const Devices& devices);

/// That of the newest version of the driver that they name.
const DriverRow& row_of(const KeyInputs& key_inputs);

/// Whether `key_inputs` were made by today's rules. No lookup reaches an entry that was not.
bool follows_todays_rules(const KeyInputs& key_inputs);

}  // namespace clkiln
