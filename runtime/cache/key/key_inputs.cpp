#include "runtime/cache/key/key_inputs.h"

#include <algorithm>

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/key/config_files.h"
#include "runtime/cache/key/headers/discovery.h"
#include "runtime/cache/key/key_options.h"
#include "runtime/model/limits.h"
#include "runtime/model/options.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/files.h"
#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

using About = Fact::About;
using Facts = std::vector<Fact>;

/// It is raised whenever an earlier release may have stored wrong code under a key that we would still compute.
constexpr std::string_view rules_version = "3";

void add_source(Facts& facts, const Recipe& recipe) {
  size_t size = 0;
  for (const std::string& source : recipe.sources) size += source.size();
  for (const EmbeddedHeader& header : recipe.headers) size += header.text.size();
  if (size > max_source_size) throw OverLimit("is over the limit of 256 MiB of source");

  // Drivers differ in what they make of a NUL, so only without one is the split into strings of no account.
  const auto has_nul = [](const std::string& source) { return source.find('\0') != std::string::npos; };
  if (recipe.language == Language::opencl_c && recipe.sources.size() > 1 &&
      std::ranges::none_of(recipe.sources, has_nul)) {
    facts.push_back({About::source, "", digest(without_cache_defeater(recipe.text())), ""});
  } else {
    for (const std::string& source : recipe.sources) {
      const size_t nul = recipe.language == Language::opencl_c ? source.find('\0') : std::string::npos;
      if (nul != std::string::npos && source.find_first_not_of('\0', nul) != std::string::npos) {
        throw Bypass("has a NUL byte inside its source");
      }
      facts.push_back({About::source, "", digest(without_cache_defeater(source)), ""});
    }
  }
  if (!recipe.sources_without_debug.all().empty())
    facts.back().shown = digest(without_cache_defeater(join(recipe.sources_without_debug.all(), "")));
  for (const SpecializationConstant& constant : recipe.constants) {
    facts.push_back({About::constant, std::to_string(constant.id), hex(constant.value), ""});
  }
  for (const EmbeddedHeader& header : recipe.headers) {
    facts.push_back({About::embedded_header, header.name, digest(header.text), ""});
  }
  for (size_t i = 0; i < recipe.inputs.size(); ++i) {
    const Recipe& input = recipe.inputs[i];
    if (input.digest.empty()) throw Bypass(fmt::format("input {} of the link could not be cached", i + 1));
    facts.push_back({About::input, std::to_string(i + 1), input.digest, input.label()});
  }
}

/// A folder counts by the headers in it: that of `-I`, and that of each of `folder_macros`.
void add_options(Facts& facts, const Recipe& recipe, const Strings& folder_macros) {
  const std::vector<Reading> readings = readings_of_options(recipe.options);
  for (const Option& option : readings[0]) {
    const bool by_headers = option.flag == "-I" || std::ranges::count(folder_macros, option.text) > 0;
    facts.push_back({About::option, "", by_headers ? without_folder(option) : option.text, option.text});
  }
  if (recipe.options_pointer() == nullptr) facts.push_back({About::option, "", "null", "NULL in place of a string"});
  if (readings.size() > 1) facts.push_back({About::path, "text", digest(recipe.options), "the options' text"});
  if (recipe.may_differ_from_driver) facts.push_back({About::option, "internal", "igc", "compiler=igc"});
  for (const Option& option : parse_options(recipe.internal_options)) {
    facts.push_back({About::option, "internal", option.text, option.text});
  }
}

/// Returns the options that the driver takes from the environment.
std::string add_environment(KeyInputs& key_inputs, const Driver& driver) {
  Facts& facts = key_inputs.facts;
  const DriverRow& row = *driver.row;
  std::string options;
  const auto add = [&](const Strings& variables, std::string_view when) {
    for (const std::string& entry : variables) {
      const std::string name(variable_name(entry));
      const std::string value = value_in({entry}, name);
      if (matches_any(row.environment.dump_variables, name) && !value.empty() && value != "0") {
        throw Bypass(fmt::format("{} asks for what only a real build does", name));
      }
      facts.push_back(
          {About::variable, fmt::format("{}{}", name, when), storable_value(name, value, driver.build), ""});
      if (!matches_any(row.environment.option_variables, name)) continue;
      for (const std::string& part : name.ends_with("PATH") ? split(value, ":") : Strings{value})
        options += name.ends_with("PATH") ? fmt::format(" -I\"{}\"", part) : " " + part;
    }
  };
  // A driver reads some variables when it starts and others at each build.
  const Strings variables = driver.variables_now();
  const Strings now = code_variables(row.environment, variables);
  const Strings at_start = code_variables(row.environment, driver.variables_at_start);
  add(now, "");
  if (at_start != now) {
    facts.push_back({About::variable, "the environment", "changed after the driver started", ""});
    add(at_start, " at start");
  }
  return options;
}

/// Returns the options that the driver takes from them.
std::string add_config_files(KeyInputs& key_inputs, const Driver& driver) {
  ConfigFiles files = read_config_files(driver);
  for (const auto& [name, hash] : files.hashes) key_inputs.facts.push_back({About::config_file, name, hash, ""});
  std::ranges::move(files.looked_at, std::back_inserter(key_inputs.looked_at));
  return files.options;
}

void add_programs(KeyInputs& key_inputs, const Driver& driver) {
  for (const std::string& path : il_programs_of(driver)) {
    key_inputs.facts.push_back({About::config_file, name_of(path), build_of_program(path, driver), ""});
    key_inputs.looked_at.push_back(path);
  }
}

/// A hit gives its log this build's include folders. That would be wrong for a header that only happens to lie in one.
bool lies_in_include_folder_unasked(const FoundHeader& header, const Strings& folders) {
  const auto holds_it = [&](const std::string& folder) {
    return header.path.starts_with(path_from(unquoted(folder), ""));
  };
  return header.is_found_without_options() && std::ranges::any_of(folders, holds_it);
}

void add_headers(KeyInputs& key_inputs, const Recipe& recipe, Discovery discovery, const std::string& all_options) {
  for (const FoundHeader& header : discovery.headers)
    key_inputs.facts.push_back({About::header, header.place, header.content, header.path});
  key_inputs.headers = std::move(discovery.headers);
  std::ranges::move(discovery.looked_at, std::back_inserter(key_inputs.looked_at));
  key_inputs.header_versions = std::move(discovery.versions);
  const auto puts_paths = [](const Reading& reading) { return std::ranges::any_of(reading, puts_paths_in_code); };
  const bool paths_reach_code =
      discovery.uses_file_names || std::ranges::any_of(readings_of_options(all_options), puts_paths);
  const Strings folders = key_inputs.headers.empty() && !paths_reach_code ? Strings() : include_folders(recipe.options);
  const auto is_unasked = [&](const FoundHeader& header) { return lies_in_include_folder_unasked(header, folders); };
  if (paths_reach_code || std::ranges::any_of(key_inputs.headers, is_unasked))
    key_inputs.facts.push_back({About::path, "include", join(folders, " "), "the include folders"});
  if (paths_reach_code) key_inputs.facts.push_back({About::path, "working", working_folder(), "the working folder"});
}

}  // namespace

std::string KeyInputs::digest(std::optional<About> about) const {
  Packer fields;
  for (const Fact& fact : facts) {
    if (!about || fact.about == *about) fields(fact.about, fact.name, fact.value);
  }
  return clkiln::digest(fields.bytes);
}

bool KeyInputs::has(About about) const { return std::ranges::count(facts, about, &Fact::about) > 0; }

std::string KeyInputs::value_of(About about) const {
  const auto found = std::ranges::find(facts, about, &Fact::about);
  return found != facts.end() ? found->value : "";
}

std::string KeyInputs::source_without_debug() const {
  const auto found = std::ranges::find(facts, About::source, &Fact::about);
  return found != facts.end() ? found->shown : "";
}

KeyInputs KeyInputs::on(const Device& device) const {
  KeyInputs key_inputs = *this;
  key_inputs.facts.push_back({About::device, "", device.identity, device.name});
  return key_inputs;
}

KeyInputs describe(const Recipe& recipe, const Driver& driver) {
  if (!driver.trouble.empty()) throw Bypass(driver.trouble);
  if (recipe.language == Language::binary) throw Bypass("the application brought its own binary");
  if (driver.row->hazards.objects_may_abort && !recipe.makes_executable() &&
      (contains(recipe.options, "-cl-std=CL2") || contains(recipe.options, "-cl-std=CLC++"))) {
    throw Bypass("loading an object in this version of the language can crash the driver");
  }
  KeyInputs key_inputs;
  Facts& facts = key_inputs.facts;
  facts.push_back({About::step, std::string(name_of(recipe.step)),
                   fmt::format("{}{}", static_cast<int>(recipe.language), recipe.some_devices ? " some devices" : ""),
                   ""});
  if (recipe.starts_elsewhere && driver.row->rebuilds.first_device_speaks) facts.back().value += " from a later one";
  facts.push_back({About::rules, "", std::string(rules_version), ""});
  add_source(facts, recipe);
  if (!recipe.layers_below.empty()) facts.push_back({About::layers, "", recipe.layers_below, ""});
  if (recipe.language == Language::il) add_programs(key_inputs, driver);
  const std::string options_of_variables = add_environment(key_inputs, driver);
  const std::string more_options = joined_options(add_config_files(key_inputs, driver), options_of_variables);
  const std::string all_options = joined_options(recipe.options, more_options);
  check_options_are_modelled(all_options);
  key_inputs.all_options = all_options;
  const bool has_source = recipe.language == Language::opencl_c && recipe.step != Step::link;
  Discovery discovery = has_source ? discover_headers(recipe, more_options, driver.search) : Discovery();
  add_options(facts, recipe, discovery.folder_macros);
  const bool positions_are_missed = discovery.uses_late_positions && driver.row->headers.own_cache_ignores_positions;
  if (has_source) add_headers(key_inputs, recipe, std::move(discovery), all_options);
  if (positions_are_missed) {
    // An entry without this fact may have come from the driver's own cache, with the positions of another text.
    facts.push_back({About::path, "positions", "", "the position of a word"});
    key_inputs.missed_by_own_cache = key_inputs.digest();
  } else if (driver.row->headers.stale_own_cache && key_inputs.has(About::header)) {
    key_inputs.missed_by_own_cache = key_inputs.digest(About::header);
  }
  facts.push_back({About::driver, std::string(driver.row->name), driver.build, driver.version});
  return key_inputs;
}

std::optional<Device> device_of(const KeyInputs& key_inputs, const Devices& devices) {
  const auto found = std::ranges::find_if(devices, [&](const Device& device) {
    return key_inputs.value_of(About::device) == device.identity &&
           key_inputs.value_of(About::driver) == device.driver->build;
  });
  return found == devices.end() ? std::nullopt : std::optional(*found);
}

const DriverRow& row_of(const KeyInputs& key_inputs) {
  const auto driver = std::ranges::find(key_inputs.facts, About::driver, &Fact::about);
  for (const DriverRow* row : driver_rows()) {
    if (driver != key_inputs.facts.end() && row->name == driver->name && row->is_for_newest_version()) return *row;
  }
  return unknown_driver_row();
}

bool follows_todays_rules(const KeyInputs& key_inputs) { return key_inputs.value_of(About::rules) == rules_version; }

}  // namespace clkiln
