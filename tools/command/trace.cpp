#include "tools/command/trace.h"

#include "tools/command/counters.h"

namespace clkiln {
namespace {

/// What overlaps on one track goes into further rows, since a viewer takes it for nested calls.
class TraceWriter {
 public:
  explicit TraceWriter(Time start) : start_(start) {}

  void name_process(const std::string& run, const std::string& name) { names_.try_emplace(run, name); }

  /// They must come in the order of their starts.
  void add(const Span& span, std::string_view category, const Json& details) {
    const auto [process, is_new] = processes_.try_emplace(span.run, processes_.size() + 1);
    if (is_new)
      add_name("process_name", process->second, 0, names_.contains(span.run) ? names_.at(span.run) : "application");
    const double begin = static_cast<double>((span.start - start_) / 1us);
    const double length = static_cast<double>(span.nanoseconds) / 1000;
    std::vector<Row>& rows = tracks_[{span.run, span.track}];
    auto row = std::ranges::find_if(rows, [&](const Row& one) { return one.end <= begin; });
    if (row == rows.end()) {
      row = rows.insert(row, {++row_count_});
      add_name("thread_name", process->second, row->number, span.track);
    }
    row->end = begin + length;
    add_item({{"name", span.name},
              {"cat", category},
              {"ph", "X"},
              {"ts", begin},
              {"dur", length},
              {"pid", process->second},
              {"tid", row->number},
              {"args", details}});
  }

  std::string text() const { return fmt::format("{{\"traceEvents\": [\n{}\n]}}\n", join(items_, ",\n")); }

 private:
  struct Row {
    size_t number = 0;
    double end = 0;
  };

  void add_item(const Json& item) { items_.push_back(item.dump(-1, ' ', false, Json::error_handler_t::replace)); }
  void add_name(std::string_view kind, size_t process, size_t row, const std::string& name) {
    add_item({{"name", kind}, {"ph", "M"}, {"pid", process}, {"tid", row}, {"args", {{"name", name}}}});
  }

  const Time start_;
  std::map<std::string, std::string> names_;
  std::map<std::string, size_t> processes_;
  std::map<std::pair<std::string, std::string>, std::vector<Row>> tracks_;
  /// Above the numbers of processes, whose first threads a viewer would take them for.
  size_t row_count_ = 100'000;
  Strings items_;
};

}  // namespace

std::string chrome_trace(const std::vector<Event>& events, std::vector<Span> spans) {
  for (const Event& event : events) {
    if (event.waited > 0s)
      spans.push_back(
          {"another process's build", "waits", "", event.time, static_cast<uint64_t>(event.waited / 1ns), event.run});
  }
  std::ranges::stable_sort(spans, {}, &Span::start);
  std::vector<Event> builds = events;
  std::ranges::stable_sort(builds, {}, &Event::time);
  TraceWriter trace(std::min(spans.empty() ? now() : spans[0].start, builds.empty() ? now() : builds[0].time));
  for (const Event& event : builds) {
    trace.name_process(event.run, event.application);
    const Span span{fmt::format("{} {}", name_of(event.step), event.label),
                    event.outcome == Outcome::background ? "workers" : "builds",
                    "",
                    event.time,
                    static_cast<uint64_t>(event.duration / 1ns),
                    event.run};
    trace.add(span, "build",
              {{"outcome", name_of(event.outcome)},
               {"reason", event.reason},
               {"options", event.options},
               {"key", event.key}});
  }
  for (const Span& span : spans) {
    const bool is_wait = span.shape.empty();
    trace.add(span, is_wait ? "wait" : "launch", is_wait ? Json::object() : Json{{"shape", span.shape}});
  }
  return trace.text();
}

}  // namespace clkiln
