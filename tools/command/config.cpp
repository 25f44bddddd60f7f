#include "tools/command/output.h"
#include "tools/command/subcommand.h"

namespace clkiln {

namespace {

std::string toml_line(std::string_view key, const std::string& value) {
  return fmt::format("{} = \"{}\"", key, replace_all(replace_all(value, "\\", "\\\\"), "\"", "\\\""));
}

void print_rule(const Rule& rule) {
  std::vector<Strings> rows{{"[[rule]]", "# " + rule.origin}};
  for (const auto& [key, value] : rule.written) rows.push_back({toml_line(key, value)});
  fmt::print("\n{}", table_text(rows));
}

std::string settings_help() {
  std::string help = "Settings (keys in config.toml, or these variables):\n";
  for (const Setting& setting : setting_table())
    help += fmt::format("  {:<31}{}\n", setting.variable(), setting.meaning);
  return help;
}

}  // namespace

Work config_command(CLI::App& app) {
  struct Options {
    std::string key;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("key", given->key, "Print only this setting's value");
  app.description(app.get_description() + "\n\n" + settings_help());
  return [given](const Settings& settings, const Strings&) {
    const auto value_of = [&](std::string_view name) {
      const auto found = settings.written.find(name);
      if (found == settings.written.end()) throw UsageError(fmt::format("there is no setting {}", name));
      return name == "cache_dir" ? Settings::Written{settings.cache_dir, found->second.origin} : found->second;
    };
    std::vector<Strings> rows;
    for (const Setting& setting : setting_table()) {
      const auto [value, origin] = value_of(setting.key);
      rows.push_back({toml_line(setting.key, value), "# " + origin});
    }
    print_table(given->key.empty() ? rows : std::vector<Strings>{{value_of(given->key).value}});
    if (given->key.empty()) std::ranges::for_each(settings.rules, print_rule);
    return settings.problems.empty() ? 0 : 1;
  };
}

}  // namespace clkiln
