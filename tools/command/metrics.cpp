#include "tools/command/metrics.h"

namespace clkiln {
namespace {

std::string metric_label(std::string_view name, const std::string& value) {
  const std::string escaped = replace_all(replace_all(replace_all(value, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n");
  return fmt::format("{}=\"{}\"", name, escaped);
}

class Metrics {
 public:
  /// Prometheus takes a name that ends in _total for a counter.
  void start(std::string_view name, std::string_view help) {
    name_ = fmt::format("clkiln_{}", name);
    text +=
        fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, name.ends_with("_total") ? "counter" : "gauge");
  }
  void add(const Json& value, const std::string& labels = {}) {
    text += fmt::format("{}{} {}\n", name_, labels.empty() ? "" : "{" + labels + "}", value.dump());
  }
  void add_each(const Json& counts, std::string_view label, const std::string& other_labels = {}) {
    for (const auto& [key, count] : counts.items()) add(count, other_labels + metric_label(label, key));
  }

  std::string text;

 private:
  std::string name_;
};

struct PlainMetric {
  const char* field;
  const char* name;
  const char* help;
};

constexpr std::array plain_metrics{
    PlainMetric{"used_ahead", "reused_total", "Builds that loaded what their own run had compiled."},
    PlainMetric{"built_ahead", "built_ahead_total", "Programs that were compiled before anybody asked for them."},
    PlainMetric{"errors", "errors_total", "Troubles that kept an entry from being stored or fetched."},
    PlainMetric{"compile_ms", "compile_seconds_total", "The time that applications have spent compiling."},
    PlainMetric{"waited_ms", "waited_seconds_total", "The time that applications have waited for other processes."},
    PlainMetric{"worker_ms", "worker_seconds_total", "The time that work in the background has taken."},
    PlainMetric{"saved_ms", "saved_seconds", "The time saved against the bare driver. It can fall."},
    PlainMetric{"entries", "entries", "The entries in the cache."},
    PlainMetric{"pending", "pending_jobs", "The jobs that wait in the cache."},
    PlainMetric{"bytes", "size_bytes", "The room that the cache takes."},
    PlainMetric{"entry_bytes", "entry_size_bytes", "The share of the entries in that room."},
    PlainMetric{"max_bytes", "max_size_bytes", "The most that the cache may take."}};

}  // namespace

std::string prometheus_text(const Json& stats) {
  Metrics metrics;
  metrics.start("info", "The version of clkiln.");
  metrics.add(1, metric_label("version", stats.at("version")));
  metrics.start("hits_total", "Builds that found their entry, by where it was.");
  metrics.add_each({{"local", stats.at("local_hits")}, {"remote", stats.at("remote_hits")}}, "source");
  metrics.start("misses_total", "Builds that were compiled, by cause.");
  metrics.add_each(stats.at("miss_causes"), "cause");
  metrics.start("bypasses_total", "Builds that cannot be cached, by cause.");
  metrics.add_each(stats.at("bypass_causes"), "cause");
  metrics.start("application_builds_total", "Builds, by application and outcome.");
  for (const auto& [name, outcomes] : stats.at("applications").items())
    metrics.add_each(outcomes, "outcome", metric_label("application", name) + ",");
  for (const PlainMetric& metric : plain_metrics) {
    const Json& value = stats.at(metric.field);
    metrics.start(metric.name, metric.help);
    metrics.add(std::string_view(metric.field).ends_with("_ms") ? Json(value.get<double>() / 1000) : value);
  }
  return metrics.text;
}

}  // namespace clkiln
