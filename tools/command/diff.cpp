#include "tools/command/counters.h"
#include "tools/command/output.h"
#include "tools/command/specimen_options.h"
#include "tools/lib/inspection/difference.h"

namespace clkiln {
namespace {

void print_rows(std::string_view heading, const std::vector<BuildDifference::Row>& rows) {
  const auto shown = [](const std::string& value) { return value.empty() ? "-" : value; };
  std::vector<Strings> table{{std::string(heading), "A", "B"}};
  for (const auto& [subject, first, second] : rows) table.push_back({subject, shown(first), shown(second)});
  std::puts("");
  if (rows.empty()) return fmt::print("The {} that both record are the same.\n", lower_case(heading));
  print_table(table);
}

/// It keeps the tabs and line ends that `patch` needs, and nothing else that a terminal would act on.
std::string printable_patch(std::string_view patch) {
  std::string shown;
  while (!patch.empty()) {
    const size_t end = std::min(patch.find_first_of("\t\f\r\n"), patch.size() - 1);
    const bool is_lone_return = patch[end] == '\r' && !patch.substr(end).starts_with("\r\n");
    shown += printable(patch.substr(0, end)) + (is_lone_return ? ' ' : patch[end]);
    patch.remove_prefix(end + 1);
  }
  return shown;
}

void print_difference(const BuildDifference& difference, bool both_have_code) {
  print_rows("SETTINGS", difference.setup);
  fmt::print("\n{}", !difference.has_sources    ? "A binary has no source or headers to compare.\n"
                     : difference.texts.empty() ? "The source and the headers are the same.\n"
                                                : printable_patch(difference.texts));
  if (both_have_code) print_rows("RESOURCES", difference.kernels);
  const std::string where = printable(join(difference.changed_kernels, ", "));
  fmt::print("\n{}.\n", !difference.has_same_code   ? "The two have no code that can be compared"
                        : *difference.has_same_code ? "The code is the same"
                        : where.empty()             ? "The code differs"
                                                    : "The code differs in " + where);
  if (!difference.assembly.empty()) fmt::print("\n{}", difference.assembly);
}

Json json_of(const BuildDifference& difference) {
  const auto rows_of = [](const std::vector<BuildDifference::Row>& rows) {
    Json items = Json::array();
    for (const auto& [subject, first, second] : rows)
      items.push_back({{"subject", subject}, {"a", first}, {"b", second}});
    return items;
  };
  return {{"settings", rows_of(difference.setup)},
          {"sources", difference.has_sources ? Json(difference.texts) : Json()},
          {"resources", rows_of(difference.kernels)},
          {"same_code", difference.has_same_code ? Json(*difference.has_same_code) : Json()},
          {"changed_kernels", difference.changed_kernels},
          {"assembly", difference.assembly}};
}

}  // namespace

Work diff_command(CLI::App& app) {
  struct Options : SpecimenOptions {
    std::array<std::string, 2> names;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("A", given->names[0], "Anything that `inspect` takes, or a build that failed")->required();
  app.add_option("B", given->names[1], "Another")->required();
  given->declare(app, "diff A B");
  return [given](const Settings& settings, const Strings& options) {
    std::vector<Specimen> both;
    std::vector<Strings> heading;
    for (const std::string& name : given->names) {
      std::vector<Specimen> found = given->load(settings, name, options);
      if (found.size() != 1) fail("{}: it holds binaries for {} devices; diff takes one", name, found.size());
      const RecordedBuild& build = both.emplace_back(std::move(found[0])).build;
      heading.push_back({heading.empty() ? "A" : "B", build.key.empty() ? name : short_key(build.key),
                         both.back().program.target, build.application,
                         build.key.empty() || build.entry ? "" : std::string(build.state_in_words())});
    }
    const BuildDifference difference = difference_between(both[0], both[1]);
    if (given->json) {
      fmt::print("{}", json_text(json_of(difference)));
      return 0;
    }
    print_table(heading);
    print_difference(difference, !both[0].binary.empty() && !both[1].binary.empty());
    return 0;
  };
}

}  // namespace clkiln
