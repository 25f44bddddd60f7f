#include "tools/command/subcommand.h"
#include "tools/common/keys.h"

namespace clkiln {

Work keygen_command(Arguments& arguments) {
  const std::string& name = arguments.text("name", "The path of both files, without an ending", true);
  return [&](const Settings& /*settings*/) {
    write_key_pair(name);
    fmt::print("{0}.key is the signing_key: keep it secret. {0}.pub goes into others' trusted_keys.\n",
               printable(name));
    return 0;
  };
}

}  // namespace clkiln
