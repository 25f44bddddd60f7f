#include "tools/lib/inspection/difference.h"

#include <algorithm>
#include <map>

#include "instruments/debugger/report.h"
#include "runtime/cache/store/kept_headers.h"
#include "runtime/drivers/binaries.h"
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

/// `paths` has the names of the files, where those differ from the subjects.
std::string unified_diff(const Side& first, const Side& second, const Side& paths = {}) {
  std::string text;
  for (const auto& [subject, before, after] : rows_that_differ(first, second)) {
    const ToolRun run;
    std::string name = printable(paths.contains(subject) ? paths.at(subject) : subject);
    if (contains(name, " ")) name += '\t';  // by which `patch` knows its end
    text += run.output_of({versions_of_tool("diff", "diffutils")[0], "--unified", "--text", "--label=a/" + name,
                           "--label=b/" + name, run.file("a", before), run.file("b", after)},
                          1);
  }
  return text;
}

struct Texts {
  Side contents;
  /// Where they lay, seen from the folder of the build.
  Side paths;
};

std::string path_seen_from(const std::string& folder, const std::string& path) {
  const std::string whole = normal_path(path_from(folder, path));
  return whole.starts_with(folder + "/") ? whole.substr(folder.size() + 1) : name_of(path);
}

/// A #line before all else is clkiln's or the application's, and so is not in the file that it names.
void add_source(const Recipe& recipe, const std::string& subject, Texts& texts) {
  std::string text = recipe.readable_text();
  const std::string first_line = text.substr(0, text.find('\n') + 1);
  if (const Strings files = files_named_by_lines(first_line); !files.empty() && first_line.starts_with("#line 1 ")) {
    texts.paths[subject] = path_seen_from(recipe.folder, files[0]);
    text.erase(0, first_line.size());
  }
  texts.contents[subject] = text;
}

/// `part` tells the inputs of a link apart.
void add_texts(const CacheFolder& cache, const Recipe& recipe, const std::string& part, Texts& texts) {
  if (recipe.step != Step::link && recipe.language == Language::opencl_c)
    add_source(recipe, part + "source", texts);
  else if (recipe.step != Step::link)
    texts.contents[part + "source"] = fmt::format("no text, but bytes with the digest {}\n", digest(recipe.text()));
  for (const EmbeddedHeader& header : recipe.headers) texts.contents.try_emplace(part + header.name, header.text);
  for (const FoundHeader& header : recipe.files) {
    // The two may have been built in other folders.
    std::string name = part + name_of(header.path);
    const std::string text =
        kept_text(cache, recipe, header).value_or(fmt::format("not kept; its digest is {}\n", header.digest()));
    while (texts.contents.try_emplace(name, text).first->second != text) name += "'";
    texts.paths[name] = path_seen_from(recipe.folder, header.path);
  }
  for (size_t i = 0; i < recipe.inputs.size(); ++i)
    add_texts(cache, recipe.inputs[i], recipe.inputs.size() > 1 ? fmt::format("{}input {}: ", part, i + 1) : part,
              texts);
}

Texts texts_of(const Specimen& specimen) {
  Texts texts;
  if (specimen.build.recipe) add_texts(specimen.build.cache, *specimen.build.recipe, "", texts);
  if (!specimen.file_text.empty()) texts.contents["source"] = specimen.file_text;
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
  Side figures;
  if (kernel.spills.has_value()) figures[kernel.name + " spills"] = *kernel.spills ? "yes" : "no";
  for (const auto& [name, count] : kernel.counts()) {
    if (count) figures[kernel.name + " " + replace_all(name, "_", " ")] = std::to_string(*count);
  }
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
  if (difference.has_sources) {
    const Texts before = texts_of(first);
    difference.texts = unified_diff(before.contents, texts_of(second).contents, before.paths);
  }
  if (first.binary.empty() || second.binary.empty()) return difference;
  compare_kernels(first, second, difference);
  difference.assembly = printable_lines(unified_diff(listings_of(first), listings_of(second)));
  return difference;
}

}  // namespace clkiln
