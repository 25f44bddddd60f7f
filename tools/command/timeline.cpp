#include "tools/command/timeline.h"

#include <algorithm>
#include <set>

#include "tools/command/output.h"

namespace clkiln {
namespace {

using Lane = std::vector<const Event*>;

Time end_of(const Event* event) { return event->time + event->duration; }

/// Each goes into the first lane that is free.
void add_to_lanes(std::vector<Lane>& lanes, const Event* event) {
  const auto free = std::ranges::find_if(lanes, [&](const Lane& lane) { return end_of(lane.back()) <= event->time; });
  (free == lanes.end() ? lanes.emplace_back() : *free).push_back(event);
}

/// With at most six marks, at round times.
std::string time_axis(Duration length) {
  Duration step = 1ms;
  for (size_t round = 0; step * 6 < length; ++round) step = round % 3 == 1 ? step * 5 / 2 : step * 2;
  std::string html = "<tr><td class=\"who\">time<td><div class=\"lane axis\">";
  for (Duration time = 0s; time < length * 0.95; time += step) {
    const std::string label = step >= 1s ? fmt::format("{} s", time / 1s) : fmt::format("{} ms", time / 1ms);
    html += fmt::format("<b style=\"left:{:.2f}%\">{}</b>", 100.0 * time / length, label);
  }
  return html + "</div>\n";
}

}  // namespace

std::string timeline_of_latest_run(const std::vector<Event>& events) {
  const auto latest = std::find_if(events.rbegin(), events.rend(), [](const Event& event) {
    return event.outcome == Outcome::miss && !event.run.empty();
  });
  if (latest == events.rend()) return {};
  std::vector<Lane> application;
  std::vector<Lane> workers;
  std::set<std::string> asked;
  Time start = latest->time;
  Time end = end_of(&*latest);
  for (const Event& event : events) {
    const bool is_guess = event.outcome == Outcome::background;
    if (event.run != latest->run || (is_guess && !event.has_cause(Cause::built_ahead))) continue;
    add_to_lanes(is_guess ? workers : application, &event);
    if (!is_guess) asked.insert(event.key);
    start = std::min(start, event.time);
    end = std::max(end, end_of(&event));
  }
  const auto share = [&](Duration time) { return 100.0 * time / std::max<Duration>(1ms, end - start); };
  std::string html = fmt::format("<h2>The latest run that compiled: {}, {}</h2>\n<table>\n",
                                 as_html(latest->application), readable_time(end - start));
  size_t built = 0;
  size_t used = 0;
  for (const auto& [title, lanes] : {std::pair{"application", &application}, {"worker", &workers}}) {
    for (const Lane& lane : *lanes) {
      html += fmt::format("<tr><td class=\"who\">{}<td><div class=\"lane\">", title);
      for (const Event* event : lane) {
        const bool is_guess = event->outcome == Outcome::background;
        const bool is_used = is_guess && asked.contains(event->key);
        built += is_guess ? 1 : 0;
        used += is_used ? 1 : 0;
        const char* style = is_used ? "used" : is_guess ? "wasted" : event->was_loaded() ? "loaded" : "compiled";
        html += fmt::format(
            "<i class=\"{0}\" style=\"left:{1:.2f}%;width:{2:.2f}%\" title=\"{3}: {0}, {4}, key {5}\">{3}</i>", style,
            share(event->time - start), share(event->duration), as_html(event->label), readable_time(event->duration),
            as_html(event->key.substr(0, 8)));
      }
      html += "</div>\n";
    }
  }
  html += time_axis(std::max<Duration>(1ms, end - start));
  return html + fmt::format(
                    "</table>\n<p>{} built ahead, {} used, {} wasted. <i class=\"compiled\">compiled</i> <i "
                    "class=\"loaded\">waited "
                    "or loaded</i> <i class=\"used\">built ahead and used</i> <i class=\"wasted\">wasted</i></p>\n",
                    built, used, built - used);
}

}  // namespace clkiln
