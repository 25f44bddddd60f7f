#include "tools/lib/replay/sweep.h"

#include <set>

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
    fail("--sweep {}: it must be NAME=VALUE,VALUE, with a macro, options or local as the name", text);
  for (size_t start = axis.name.size() + 1, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find(',', start), text.size());
    add_values(std::string(trim(text.substr(start, end - start))), axis.values);
  }
  if (std::ranges::any_of(axis.values, has_unbalanced_quote)) fail("--sweep {}: a quote is not closed", text);
  if (axis.values.empty()) fail("--sweep {}: it has no value", text);
  return axis;
}

Sizes local_size_of(const std::string& text, const Point& point, size_t dimensions) {
  Sizes sizes;
  for (std::string part : split(text, contains(text, ",") ? "," : "x")) {
    if (const auto macro = std::ranges::find(point, part, &Point::value_type::first); macro != point.end())
      part = macro->second;
    if (!is_count(part) || std::stoul(part) == 0) fail("{} is no work-group size, such as 16x8", text);
    sizes.push_back(std::stoul(part));
  }
  if (sizes.size() > dimensions)
    fail("the work-group size {} has more dimensions than the launch, which has {}", text, dimensions);
  if (!sizes.empty()) sizes.resize(dimensions, 1);
  return sizes;
}

Trial trial_at(const Point& point, Variant variant, std::string local, size_t dimensions) {
  Strings words;
  for (const auto& [name, value] : point) {
    words.push_back(fmt::format("{}={}", name, value));
    if (name == "local")
      local = value;
    else
      variant.options = joined_options(variant.options, name == "options" ? value : "-D" + words.back());
  }
  variant.local = local_size_of(local, point, dimensions);
  return {words.empty() ? "variant" : join(words, " "), variant};
}

}  // namespace

std::vector<Trial> trials_of_grid(const Variant& base, const std::string& local, const Strings& axes,
                                  size_t dimensions) {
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
  std::vector<Trial> trials;
  for (const Point& point : points) trials.push_back(trial_at(point, base, local, dimensions));
  return trials;
}

}  // namespace clkiln
