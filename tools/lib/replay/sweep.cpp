#include "tools/lib/replay/sweep.h"

#include <cmath>
#include <set>

#include "tools/lib/replay/expressions.h"

namespace clkiln {
namespace {

constexpr size_t most_variants = 10'000;

struct Axis {
  std::string name;
  Strings values;
};

/// For each axis, its name and one value.
using Point = std::vector<std::pair<std::string, std::string>>;

bool is_count(std::string_view text) {
  return !text.empty() && text.size() < 10 && text.find_first_not_of("0123456789") == std::string_view::npos;
}

void add_values(const std::string& text, Strings& values) {
  const size_t dots = text.find("..");
  if (dots == std::string::npos || !is_count(text.substr(0, dots)) || !is_count(text.substr(dots + 2))) {
    values.push_back(text);
    return;
  }
  for (size_t value = std::stoul(text); value <= std::stoul(text.substr(dots + 2)) && values.size() <= most_variants;
       ++value)
    values.push_back(std::to_string(value));
}

Axis axis_of(const std::string& text) {
  Axis axis{text.substr(0, text.find('='))};
  if (!contains(text, "=") || axis.name.empty() || axis.name != safe_file_name(axis.name) || contains(axis.name, "-"))
    fail("--sweep {}: it must be NAME=VALUE,VALUE, with a macro, options, kernel, local or global as the name", text);
  for (size_t start = axis.name.size() + 1, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find(',', start), text.size());
    add_values(std::string(trim(text.substr(start, end - start))), axis.values);
  }
  if (std::ranges::any_of(axis.values, has_unbalanced_quote)) fail("--sweep {}: a quote is not closed", text);
  if (axis.values.empty()) fail("--sweep {}: it has no value", text);
  return axis;
}

void add_macros(const std::string& options, Meanings& meanings) {
  for (const Option& option : parse_options(options)) {
    const std::string definition = unquoted(option.value);
    const size_t equals = definition.find('=');
    if (option.flag == "-D")
      meanings[definition.substr(0, equals)] = equals == std::string::npos ? "1" : definition.substr(equals + 1);
  }
}

void add_sizes(const std::string& name, const Sizes& sizes, Meanings& meanings) {
  if (sizes.empty()) return;
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    meanings[name + std::to_string(axis)] = std::to_string(sizes[axis]);
  meanings[name] = std::to_string(items_in(sizes));
}

Meanings meanings_in(const Capture& capture) {
  Meanings meanings;
  for (const CapturedArgument& argument : capture.arguments) {
    if (argument.element && argument.element->components == 1 && argument.element->size() == argument.value.size())
      meanings[argument.name] = number_text(argument.value, argument.element->scalar, 0);
  }
  add_macros(capture.program.options, meanings);
  for (const StepFiles& input : capture.program.inputs) add_macros(input.options, meanings);
  add_sizes("global", capture.shape.global, meanings);
  add_sizes("local", capture.shape.local, meanings);
  return meanings;
}

/// Returns what `work` does, and puts the option in front of its complaints.
template <typename Work>
auto with_option_named(std::string_view option, const std::string& text, const Work& work) {
  try {
    return work();
  } catch (const NoValue& error) {
    throw NoValue(fmt::format("{} {}: {}", option, text, error.what()));
  } catch (const Error& error) {
    fail("{} {}: {}", option, text, error.what());
  }
}

size_t as_size(double value) {
  if (value < 1 || value > 0x1p48 || std::floor(value) != value)
    throw NoValue(fmt::format("it gives {:g}, which is no whole size", value));
  return static_cast<size_t>(value);
}

std::vector<double> parts_of_size(const std::string& text, const Meanings& meanings) {
  try {
    return values_of(text, meanings);
  } catch (const NoValue&) {
    throw;
  } catch (const Error&) {
    if (!contains(text, "x") || contains(text, ",") || contains(text, "max")) throw;
    return values_of(replace_all(text, "x", ","), meanings);
  }
}

/// `name` is local or global, which from now on stands for this size.
Sizes sizes_of(const std::string& name, const std::string& text, size_t dimensions, Meanings& meanings) {
  if (text.empty()) return {};
  Sizes sizes;
  with_option_named("--" + name, text, [&] {
    const std::vector<double> parts = parts_of_size(text, meanings);
    if (parts.size() > dimensions) fail("it has more dimensions than the launch, which has {}", dimensions);
    std::ranges::transform(parts, std::back_inserter(sizes), as_size);
  });
  sizes.resize(dimensions, 1);
  add_sizes(name, sizes, meanings);
  return sizes;
}

ChangedArgument changed_argument(const std::string& text, const Capture& capture, const Meanings& meanings) {
  const size_t equals = text.find('=');
  const std::optional<size_t> index = index_of_argument(capture, text.substr(0, equals));
  if (equals == std::string::npos || !index) fail("it must be NAME=EXPRESSION, with an argument of {}", capture.kernel);
  const CapturedArgument& argument = capture.arguments[*index];
  const std::vector<double> values = values_of(text.substr(equals + 1), meanings);
  if (argument.kind == Argument::Kind::local && values.size() == 1) return {*index, as_size(values[0])};
  if (argument.kind != Argument::Kind::value || !argument.element || values.size() != argument.element->components)
    fail("{} takes no such value; only numbers, vectors and the size of local memory can be given", argument.name);
  ChangedArgument changed{*index};
  try {
    for (const double value : values) changed.value += bytes_of_number(value, argument.element->scalar);
  } catch (const Error& error) {
    throw NoValue(error.what());
  }
  changed.value.resize(argument.element->size());
  return changed;
}

/// Nothing if a condition rules it out.
std::optional<Trial> trial_at(const Point& point, Grid grid, const Capture& capture, Meanings meanings) {
  Variant& variant = grid.base;
  Strings words;
  for (const auto& [name, value] : point) {
    words.push_back(fmt::format("{}={}", name, value));
    if (name == "local" || name == "global")
      (name == "local" ? grid.local : grid.global) = value;
    else if (name == "kernel")
      variant.kernel = value;
    else
      variant.options = joined_options(variant.options, name == "options" ? value : "-D" + words.back());
  }
  add_macros(variant.options, meanings);
  Trial trial{words.empty() ? "variant" : join(words, " ")};
  const auto try_to = [&](const auto& work) {
    try {
      work();
    } catch (const NoValue& error) {
      if (!trial.is_checked) trial.report = {ReplayReport::Ending::refused, error.what()};
      trial.is_checked = true;
    } catch (const Error&) {
      if (!trial.is_checked) throw;  // or else it may name the size that has no value
    }
  };
  const size_t dimensions = capture.shape.global.size();
  try_to([&] { variant.local = sizes_of("local", grid.local, dimensions, meanings); });
  try_to([&] { variant.global = sizes_of("global", grid.global, dimensions, meanings); });
  for (const std::string& text : grid.arguments) {
    const auto changed = [&] { return changed_argument(text, capture, meanings); };
    try_to([&] { variant.arguments.push_back(with_option_named("--arg", text, changed)); });
  }
  bool is_wanted = true;
  for (const std::string& text : grid.conditions) {
    const auto holds = [&] { return std::ranges::count(values_of(text, meanings), 0) == 0; };
    try_to([&] { is_wanted = with_option_named("--only-if", text, holds); });
    if (!is_wanted) return std::nullopt;
  }
  trial.variant = variant;
  return trial;
}

std::vector<Point> points_of(const Strings& axes) {
  std::vector<Point> points(1);
  std::set<std::string> names;
  for (const std::string& text : axes) {
    const Axis axis = axis_of(text);
    if (axis.name != "options" && !names.insert(axis.name).second) fail("--sweep: {} is given twice", axis.name);
    if (points.size() * axis.values.size() > most_variants)
      fail("--sweep: the grid has more than {} variants", most_variants);
    for (const Point& point : std::exchange(points, {})) {
      for (const std::string& value : axis.values) points.emplace_back(point).emplace_back(axis.name, value);
    }
  }
  return points;
}

}  // namespace

std::optional<size_t> index_of_argument(const Capture& capture, const std::string& name) {
  for (size_t index = 0; index < capture.arguments.size(); ++index) {
    if (capture.arguments[index].name == name || std::to_string(index) == name) return index;
  }
  return std::nullopt;
}

GridTrials trials_of_grid(const Grid& grid, const Capture& capture) {
  const Meanings meanings = meanings_in(capture);
  GridTrials found;
  for (const Point& point : points_of(grid.axes)) {
    if (std::optional<Trial> trial = trial_at(point, grid, capture, meanings))
      found.trials.push_back(std::move(*trial));
    else
      ++found.ruled_out;
  }
  if (found.trials.empty()) fail("--only-if rules out every variant");
  return found;
}

}  // namespace clkiln
