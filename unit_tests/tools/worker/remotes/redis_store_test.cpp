#include "tools/worker/remotes/remote_store.h"
#include "unit_tests/support/in_folder.h"
#include "unit_tests/support/server.h"

namespace clkiln {
namespace {

class RedisLogin : public InFolder {
 protected:
  RedisLogin() { set_variable("no_proxy", "*"); }
  static void upload_with_answer(const std::string& error) {
    const MockServer server([&](const File& client) { client.write("-" + error + "\r\n"); });
    open_redis_store({fmt::format("redis://:s3cret@127.0.0.1:{}", server.port)})->put("a", "b");
  }
  static std::string trouble_after(const std::string& error) {
    return error_of([&] { upload_with_answer(error); });
  }
};

TEST_F(RedisLogin, AServerThatIsFullOrNotReadyIsQuotedAndMayBeAskedAgain) {
  for (const char* error : {"ERR max number of clients reached", "LOADING the data", "BUSY with a script"}) {
    EXPECT_THROW(upload_with_answer(error), Stumble);
    EXPECT_THAT(trouble_after(error), HasSubstr(error));
  }
  for (const char* error : {"OOM over maxmemory", "READONLY replica", "MISCONF cannot save", "DENIED protected mode"})
    EXPECT_THAT(trouble_after(error), HasSubstr(error));
}

TEST_F(RedisLogin, OnlyAWrongPasswordIsCalledSoAndNoneIsRepeated) {
  for (const char* error : {"WRONGPASS invalid username-password pair", "ERR invalid password"})
    EXPECT_THAT(trouble_after(error), HasSubstr("refuses the password"));
  EXPECT_THAT(trouble_after("ERR AUTH <password> called without any password configured for the default user."),
              HasSubstr("it has no password"));
  EXPECT_THAT(trouble_after("ERR unknown command 'AUTH', with args beginning with: 's3c'"),
              AllOf(HasSubstr("answers the login"), Not(HasSubstr("s3c"))));
}

}  // namespace
}  // namespace clkiln
