#include "tools/lib/upkeep/opening_jobs.h"

#include "runtime/cache/store/entry_of_version_1.h"
#include "runtime/support/envelope.h"

namespace clkiln {
namespace {

struct Draft {
  EntryOfVersion1 entry;
  Recipe recipe;
  CLKILN_FIELDS(entry, recipe)

  StoreTask task() const {
    const Use use = entry.use().value_or(Use{.sharing = Sharing::refused});
    return {{recipe, entry.code.key_inputs, use.owner, entry.code.created_at, use.sharing}, entry.code.device};
  }
};

/// Version 1 had one record for all tasks, and no destination.
struct JobOfVersion1 {
  enum class Kind : uint8_t { store, probe };

  Draft draft;
  Environment environment;
  Origin origin;
  Strings objects;
  Kind kind = Kind::store;
  CLKILN_FIELDS(draft.entry, draft.recipe, environment.driver_library, environment.variables_at_start,
                environment.variables, origin.host, origin.process, origin.process_identity, objects, kind)
};

/// Its fields are not read. The number only makes each a type of its own.
template <int Number>
struct OtherTask {
  CLKILN_FIELDS()
};

struct JobOfVersion2 {
  Job job;
  std::variant<Draft, OtherTask<1>, OtherTask<2>, ProbeTask, UploadTask, OtherTask<5>, OtherTask<6>, OtherTask<7>,
               StartTask>
      task;
  CLKILN_FIELDS(job.key, task, job.environment, job.destination, job.priority, job.origin)
};

[[noreturn]] void refuse_as_needless() { fail("it is needless now"); }

Job job_of(const JobOfVersion1& old) {
  if (old.kind > JobOfVersion1::Kind::probe) refuse_as_needless();
  const Task task = old.kind == JobOfVersion1::Kind::probe ? Task(ProbeTask()) : Task(old.draft.task());
  Job job = make_job(old.draft.entry.code.key, task, old.environment, {});
  job.origin = old.origin;
  return job;
}

Job job_of(JobOfVersion2 old) {
  const auto task_of = [](const auto& task) -> Task {
    if constexpr (requires { task.task(); })
      return task.task();
    else if constexpr (requires { Task(task); })
      return task;
    else
      refuse_as_needless();
  };
  old.job.task = std::visit(task_of, old.task);
  return std::move(old.job);
}

}  // namespace

Job open_job(std::string_view sealed) {
  std::string room;
  const std::string_view payload = unseal(job_kind, sealed, room, job_version);
  const uint16_t version = sealed_version(sealed);
  if (version == job_version) return unpack<Job>(payload);
  return version == 1 ? job_of(unpack<JobOfVersion1>(payload)) : job_of(unpack<JobOfVersion2>(payload));
}

}  // namespace clkiln
