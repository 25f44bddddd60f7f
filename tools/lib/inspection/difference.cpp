#include "tools/lib/inspection/difference.h"

#include <algorithm>
#include <map>

#include "runtime/cache/store/kept_headers.h"
#include "runtime/drivers/binaries.h"
#include "runtime/pipeline/report.h"
#include "runtime/support/hash.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/inspection/outside_tool.h"

namespace clkiln {
namespace {

/// What one side has, by subject.
using Side = std::map<std::string, std::string>;

std::vector<BuildDifference::Row> rows_that_differ(Side first, Side second) {
  for (const auto& [subject, value] : second) first[subject];
  std::vector<BuildDifference::Row> rows;
  for (const auto& [subject, value] : first) {
    if (value != second[subject]) rows.push_back({subject, value, second[subject]});
  }
  return rows;
}

std::string unified_diff(const Side& first, const Side& second) {
  // clkiln adds a #line to name a source's file, and makes comments of those that were there.
  constexpr const char* about_file_names = R"(--ignore-matching-lines=^\(#l\|//\)ine [0-9]* ")";
  std::string text;
  for (const auto& [subject, before, after] : rows_that_differ(first, second)) {
    const ToolRun run;
    const std::string name = printable(subject);
    text += printable_lines(
        run.output_of({versions_of_tool("diff", "diffutils")[0], "--unified", "--text", about_file_names,
                       "--label=A " + name, "--label=B " + name, run.file("a", before), run.file("b", after)},
                      1));
  }
  return text;
}

/// `part` tells the inputs of a link apart.
void add_texts(const CacheFolder& cache, const Recipe& recipe, const std::string& part, Side& texts) {
  if (recipe.step != Step::link)
    texts[part + "source"] = recipe.language == Language::opencl_c
                                 ? recipe.readable_text()
                                 : fmt::format("no text, but bytes with the digest {}\n", digest(recipe.text()));
  for (const EmbeddedHeader& header : recipe.headers) texts.try_emplace(part + header.name, header.text);
  for (const FoundHeader& header : recipe.files) {
    // The two may have been built in other folders.
    std::string name = part + name_of(header.path);
    const std::string text =
        kept_text(cache, recipe, header).value_or(fmt::format("not kept; its digest is {}\n", header.digest()));
    while (texts.try_emplace(name, text).first->second != text) name += "'";
  }
  for (size_t i = 0; i < recipe.inputs.size(); ++i)
    add_texts(cache, recipe.inputs[i], recipe.inputs.size() > 1 ? fmt::format("{}input {}: ", part, i + 1) : part,
              texts);
}

Side texts_of(const RecordedBuild& build) {
  Side texts;
  if (build.recipe) add_texts(build.cache, *build.recipe, "", texts);
  return texts;
}

Strings options_of(const Specimen& specimen) {
  const RecordedBuild& build = specimen.build;
  const std::string of_inputs = build.recipe  ? build.recipe->input_options()
                                : build.entry ? build.entry->input_options
                                              : "";
  Strings texts;
  for (const Option& option : parse_options(without_hidden_macro(joined_options(of_inputs, specimen.program.options))))
    texts.push_back(option.flag + option.value);
  return texts;
}

/// Only what `other` can be asked too.
Side setup_of(const Specimen& specimen, const Specimen& other) {
  const RecordedBuild& build = specimen.build;
  Side setup;
  if (build.recipe.has_value() == other.build.recipe.has_value()) setup["device"] = specimen.program.target;
  if (!build.key.empty() && !other.build.key.empty()) {
    setup["driver"] = build.driver();
    for (const Fact& fact : build.key_inputs.facts) {
      if (fact.about == Fact::About::variable)
        setup["variable " + fact.name] = "=" + storable_value(fact.name, fact.value, "");
      if (fact.about == Fact::About::config_file) setup["digest of " + fact.name] = short_key(fact.value);
      if (fact.about == Fact::About::constant) setup["constant " + fact.name] = fact.value;
    }
  }
  // A binary may have forgotten its options.
  const auto knows_options = [](const Specimen& one) {
    return one.build.recipe || one.build.entry || !one.program.options.empty();
  };
  if (!knows_options(specimen) || !knows_options(other)) return setup;
  Strings own = options_of(specimen);
  const Strings theirs = options_of(other);
  if (!std::ranges::is_permutation(own, theirs)) {
    for (const std::string& option : theirs) {
      if (const auto same = std::ranges::find(own, option); same != own.end()) own.erase(same);
    }
  }
  setup["options"] = join(own, " ");
  return setup;
}

/// A digest for each piece that holds the code of `kernel`, and whether the pieces hold nothing else.
std::pair<Side, bool> code_of(const KernelInfo& kernel, const Codes& codes) {
  if (!kernel.isa.empty()) return {{{"", digest(kernel.isa)}}, true};
  std::pair<Side, bool> found{{}, true};
  for (const Code& code : codes) {
    if (!code.kernel.empty() && code.kernel != kernel.name) continue;
    std::string& sum = found.first[code.kernel.empty() ? "" : code.variant];
    for (const auto& [name, bytes] : comparable_parts(code.bytes)) sum = digest(sum + bytes);
    found.second = !code.kernel.empty();
  }
  return found;
}

Side figures_of(const KernelInfo& kernel) {
  Side figures{{kernel.name + " spills", kernel.spills ? "yes" : "no"}};
  for (const auto& [name, count] : kernel.counts())
    figures[kernel.name + " " + replace_all(name, "_", " ")] = std::to_string(count);
  return figures;
}

void compare_kernels(const Specimen& first, const Specimen& second, BuildDifference& difference) {
  const Codes first_codes = code_in(first.binary);
  const Codes second_codes = code_in(second.binary);
  const KernelInfos& others = second.program.kernels;
  for (KernelInfo kernel : first.program.kernels) {
    const auto found = std::ranges::find(others, kernel.name, &KernelInfo::name);
    if (found == others.end()) {
      difference.kernels.push_back({kernel.name, "is there", ""});
      continue;
    }
    KernelInfo other = *found;
    if (kernel.isa.empty() != other.isa.empty()) kernel.isa = other.isa = "";
    std::ranges::move(rows_that_differ(figures_of(kernel), figures_of(other)), std::back_inserter(difference.kernels));
    const auto [ours, is_alone] = code_of(kernel, first_codes);
    const Side theirs = code_of(other, second_codes).first;
    bool is_same = true;
    for (const auto& [piece, sum] : ours) {
      if (!theirs.contains(piece)) continue;
      is_same = is_same && theirs.at(piece) == sum;
      difference.has_same_code = difference.has_same_code.value_or(true) && is_same;
    }
    if (!is_same && is_alone) difference.changed_kernels.push_back(kernel.name);
  }
  for (const KernelInfo& kernel : others) {
    if (std::ranges::count(first.program.kernels, kernel.name, &KernelInfo::name) == 0)
      difference.kernels.push_back({kernel.name, "", "is there"});
  }
  const auto is_lone = [](const BuildDifference::Row& row) {
    return row.first == "is there" || row.second == "is there";
  };
  if (std::ranges::any_of(difference.kernels, is_lone)) difference.has_same_code = false;
}

Side listings_of(const Specimen& specimen) {
  Side listings;
  for (const KernelInfo& kernel : specimen.program.kernels) {
    for (const auto& [title, text] : kernel.assembly) listings[kernel.name] += fmt::format("{}\n{}", title, text);
  }
  return listings;
}

}  // namespace

BuildDifference difference_between(const Specimen& first, const Specimen& second) {
  BuildDifference difference{rows_that_differ(setup_of(first, second), setup_of(second, first))};
  difference.has_sources = first.build.recipe && second.build.recipe;
  if (difference.has_sources) difference.texts = unified_diff(texts_of(first.build), texts_of(second.build));
  if (first.binary.empty() || second.binary.empty()) return difference;
  compare_kernels(first, second, difference);
  difference.assembly = unified_diff(listings_of(first), listings_of(second));
  return difference;
}

}  // namespace clkiln
