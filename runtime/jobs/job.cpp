#include "runtime/jobs/job.h"

#include "runtime/jobs/job_environment.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/process.h"
#include "runtime/support/os/system.h"
#include "runtime/support/own_variables.h"

namespace clkiln {
namespace {

Priority priority_of(const Task& task) {
  if (std::holds_alternative<UploadTask>(task) || std::holds_alternative<ProbeTask>(task)) return Priority::brief;
  return std::holds_alternative<MachineCodeTask>(task) ? Priority::improvement : Priority::entry;
}

}  // namespace

Origin Origin::of_this_process() {
  return {host_name(), this_process(), clkiln::process_identity(this_process()), variable(run_name_variable)};
}

bool Origin::has_ended() const { return host == host_name() && clkiln::process_identity(process) != process_identity; }

Event Job::event() const {
  Event event{.time = now(), .application = "clkiln", .outcome = Outcome::background, .key = key, .run = origin.run};
  const auto describe = [&](const std::string& application, const Recipe& recipe, const std::string& device) {
    event.application = application;
    event.label = recipe.label();
    event.device = device;
    event.step = recipe.step;
  };
  if (const auto* store = std::get_if<StoreTask>(&task))
    describe(store->stored.owner.application, store->stored.recipe, store->device_name);
  if (const auto* machine_code = std::get_if<MachineCodeTask>(&task))
    describe(machine_code->application, machine_code->recipe, machine_code->entry.device);
  return event;
}

size_t Job::weight() const {
  if (const auto* warm = std::get_if<WarmTask>(&task)) return expected_time(warm->stored) / 1us;
  if (const auto* store = std::get_if<StoreTask>(&task)) return expected_time(store->stored) / 1us;
  const auto* machine_code = std::get_if<MachineCodeTask>(&task);
  return machine_code != nullptr ? machine_code->entry.binary.size() : 0;
}

bool Job::is_light() const {
  return std::holds_alternative<UploadTask>(task) || std::holds_alternative<StartTask>(task);
}

Job make_job(CacheKey key, Task task, Environment environment, Destination destination) {
  const Priority priority = priority_of(task);
  return {std::move(key),         std::move(task), std::move(environment),
          std::move(destination), priority,        Origin::of_this_process()};
}

Environment environment_of(const Driver& driver) {
  return {driver.library, driver.variables_at_start, setup_variables(driver.row->environment, environment()),
          driver.loader};
}

std::string name_of_remote(const Settings& settings) {
  std::string name = without_secrets(settings.remote.url);
  // One bucket's name can stand for another on each server.
  for (const char* place : {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_PROFILE"}) {
    if (name.starts_with("s3:") && !variable(place).empty())
      name += fmt::format(" {}={}", place, without_secrets(variable(place)));
  }
  return name;
}

Destination destination_of(const Settings& settings) {
  if (!settings.uploads()) return {};
  const std::string remote = name_of_remote(settings);
  const std::string authorities = variable("SSL_CERT_FILE");
  const bool has_key_text = is_key_text(settings.remote.signing_key);
  const bool needs_secret = remote != settings.remote.url || remote.starts_with("s3:") || has_key_text ||
                            (remote.starts_with("http") && !settings.remote.token.empty());
  return {remote,
          needs_secret,
          has_key_text ? "" : settings.remote.signing_key,
          authorities.empty() ? "" : absolute_path(authorities),
          settings.remote.expiry,
          settings.remote.layout,
          settings.remote.share_sources,
          settings.remote.certificate,
          settings.remote.certificate_key};
}

std::string seal_job(Job job) {
  job.environment = storable(std::move(job.environment));
  return seal(job_kind, pack(job), job_version);
}

}  // namespace clkiln
