#include "tools/command/output.h"
#include "tools/command/subcommand.h"

namespace clkiln {

Work config_command(CLI::App& app) {
  struct Options {
    std::string key;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("key", given->key, "Print only this setting's value");
  return [given](const Settings& settings, const Strings&) {
    const auto value_of = [&](std::string_view name) {
      const auto found = settings.written.find(name);
      if (found == settings.written.end()) throw UsageError(fmt::format("there is no setting {}", name));
      return name == "cache_dir" ? Settings::Written{settings.cache_dir, found->second.origin} : found->second;
    };
    std::vector<Strings> rows;
    for (const Setting& setting : setting_table()) {
      const auto [value, origin] = value_of(setting.key);
      rows.push_back(
          {fmt::format("{} = \"{}\"", setting.key, replace_all(replace_all(value, "\\", "\\\\"), "\"", "\\\"")),
           "# " + origin});
    }
    print_table(given->key.empty() ? rows : std::vector<Strings>{{value_of(given->key).value}});
    return settings.problems.empty() ? 0 : 1;
  };
}

}  // namespace clkiln
