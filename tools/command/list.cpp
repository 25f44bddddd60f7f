#include "runtime/cache/store/store.h"
#include "tools/command/output.h"
#include "tools/command/subcommand.h"

namespace clkiln {

Work list_command(CLI::App& /*app*/) {
  return [](const Settings& settings, const Strings&) {
    const CacheFolder cache = open_cache(settings);
    std::vector<Strings> rows{{"KEY", "LAST USED", "SIZE", "BUILT IN", "APPLICATION", "STEP", "PROGRAM", "DEVICE"}};
    for (const StoredFile& file : stored_files(cache, Part::entries)) {
      Strings row{file.key.substr(0, 16), readable_date(file.used_at), readable_size(file.bytes)};
      try {
        const auto entry = read_entry(cache, file.key);
        if (!entry) continue;
        row.insert(row.end(), {readable_time(entry->build_time), entry->application, std::string(name_of(entry->step)),
                               entry->label.empty() ? "-" : entry->label, entry->device});
      } catch (const Error&) {
        row.emplace_back("damaged");
      }
      rows.push_back(std::move(row));
    }
    if (rows.size() > 1) print_table(rows);
    return 0;
  };
}

}  // namespace clkiln
