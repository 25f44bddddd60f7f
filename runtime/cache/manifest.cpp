#include "runtime/cache/manifest.h"

#include <algorithm>

#include "runtime/cache/bypass.h"
#include "runtime/cache/headers/discovery.h"
#include "runtime/model/limits.h"
#include "runtime/model/options.h"
#include "runtime/support/files.h"
#include "runtime/support/hash.h"
#include "runtime/support/system.h"

namespace clkiln {
namespace {

using About = Fact::About;
using Facts = std::vector<Fact>;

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

void add_options(Facts& facts, const Recipe& recipe) {
  for (const Option& option : parse_options(recipe.options)) {
    std::string value = option.text;
    if (option.flag == "-I") {  // by position; but quotes and spaces decide whether a driver can use the folder at all
      value.resize(value.size() - option.value.size());
      for (const char c : std::string_view("\"' \\"))
        value.append(option.value.find(c) == std::string::npos ? 0 : 1, c);
    }
    facts.push_back({About::option, "", value, option.text});
  }
  if (recipe.options_pointer() == nullptr) facts.push_back({About::option, "", "null", "NULL in place of a string"});
  if (recipe.options.find_first_of("\t\n\r\f\v") != std::string::npos) {  // not every driver splits at these
    facts.push_back({About::path, "spacing", digest(recipe.options), "the options' text"});
  }
  if (recipe.igc_only) facts.push_back({About::option, "internal", "igc", "compiler=igc"});
  for (const Option& option : parse_options(recipe.internal_options)) {
    facts.push_back({About::option, "internal", option.text, option.text});
  }
}

/// Returns the options that the driver takes from the environment.
std::string add_environment(Facts& facts, const Driver& driver) {
  const DriverRow& row = *driver.row;
  std::string options;
  const auto add = [&](const Strings& variables, std::string_view when) {
    for (const std::string& entry : variables) {
      const std::string name(variable_name(entry));
      const std::string value = value_in({entry}, name);
      if (matches_any(row.dump_variables, name) && !value.empty() && value != "0") {
        throw Bypass(fmt::format("{} asks the compiler for dumps", name));
      }
      facts.push_back({About::variable, fmt::format("{}{}", name, when), value, ""});
      if (!matches_any(row.option_variables, name)) continue;
      options += name.ends_with("PATH") ? " -I" + join(split(value, ":"), " -I") : " " + value;
    }
  };
  // A driver reads some variables when it starts and others at each build.
  const Strings now = code_variables(row, environment());
  const Strings at_start = code_variables(row, driver.variables_at_start);
  add(now, "");
  if (at_start != now) {
    facts.push_back({About::variable, "the environment", "changed after the driver started", ""});
    add(at_start, " at start");
  }
  for (const std::string& name : split(row.config_files, " ")) {
    const auto content = read_file_if_present(name);
    if (content && contains(*content, "Options")) throw Bypass(fmt::format("{} may add options", name));
    if (content) facts.push_back({About::config_file, name, digest(*content), ""});
  }
  return options;
}

void add_headers(Manifest& manifest, const Recipe& recipe, const Driver& driver, const std::string& more_options) {
  Discovery discovery = discover_headers(recipe, more_options, split(driver.row->system_folders, " "));
  for (FoundHeader& header : discovery.headers) {
    manifest.facts.push_back(
        {About::header, std::move(header.place), std::move(header.content), std::move(header.path)});
  }
  manifest.looked_at = std::move(discovery.looked_at);
  manifest.header_versions = std::move(discovery.versions);
  const auto debug_option = [](const Option& option) { return option.flag.starts_with("-g") && option.flag != "-g0"; };
  if (discovery.uses_file_names ||
      std::ranges::any_of(parse_options(joined_options(recipe.options, more_options)), debug_option)) {
    manifest.facts.push_back(
        {About::path, "include", join(include_folders(recipe.options), " "), "the include folders"});
    manifest.facts.push_back({About::path, "working", working_folder(), "the working folder"});
  }
}

}  // namespace

std::string Manifest::digest(std::optional<About> about) const {
  Packer fields;
  for (const Fact& fact : facts) {
    if (!about || fact.about == *about) fields(fact.about, fact.name, fact.value);
  }
  return clkiln::digest(fields.bytes);
}

bool Manifest::has(About about) const { return std::ranges::count(facts, about, &Fact::about) > 0; }

Manifest Manifest::on(const Device& device) const {
  Manifest manifest = *this;
  manifest.facts.push_back({About::device, "", device.identity, device.name});
  return manifest;
}

Manifest describe(const Recipe& recipe, const Driver& driver) {
  if (!driver.trouble.empty()) throw Bypass(driver.trouble);
  if (recipe.language == Language::binary) throw Bypass("the application brought its own binary");
  Manifest manifest;
  Facts& facts = manifest.facts;
  facts.push_back({About::step, std::string(name_of(recipe.step)),
                   fmt::format("{}{}", static_cast<int>(recipe.language), recipe.some_devices ? " some devices" : ""),
                   ""});
  if (driver.row->keeps_old_kernels && !recipe.earlier_builds.empty())
    facts.push_back({About::step, "rebuild", recipe.earlier_builds, ""});
  add_source(facts, recipe);
  add_options(facts, recipe);
  const std::string more_options = add_environment(facts, driver);
  check_options_are_modelled(joined_options(recipe.options, more_options));
  if (recipe.language == Language::opencl_c && recipe.step != Step::link)
    add_headers(manifest, recipe, driver, more_options);
  facts.push_back({About::driver, std::string(driver.row->name), driver.build, ""});
  return manifest;
}

bool still_holds(const Recipe& recipe, const Driver& driver) {
  try {
    return recipe.step == Step::load ||
           (describe(recipe, driver).digest() == recipe.digest &&
            std::ranges::all_of(recipe.inputs, [&](const Recipe& input) { return still_holds(input, driver); }));
  } catch (const Error&) {
    return false;
  }
}

}  // namespace clkiln
