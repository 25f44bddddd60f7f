// S3, TLS, and the habits of HTTP servers.
#include "runtime/support/byte_reader.h"
#include "runtime/support/os/libraries.h"
#include "tools/worker/remotes/curl.h"
#include "unit_tests/support/remotes.h"

namespace clkiln {
namespace {

std::string address_of(const Listener& server) { return fmt::format("http://127.0.0.1:{}", server.port); }

class Servers : public Remotes {
 protected:
  void SetUp() override {
    Remotes::SetUp();
    variables_.emplace_back("no_proxy=*");
  }
  /// Its line about the remote.
  std::string doctor(const Strings& variables) {
    const std::string output = clkiln({"doctor", "--quick"}, joined(variables, {"OCL_ICD_VENDORS=none"})).output;
    EXPECT_THAT(output, Not(HasSubstr("s3cret")));
    const size_t start = output.rfind('\n', output.find(" remote ")) + 1;
    return output.substr(start, output.find('\n', start) - start);
  }
};

class QuickServers : public Servers {
  TestDriver driver() const override { return rusticl(); }
};

TEST_F(Servers, S3ServesAnotherMachineAndChecksTheSignatures) {
  NEEDS(exists(fetched("tools/bin/weed")), "SeaweedFS: scripts/fetch-drivers tools");
  write("s3/identities.json", R"({"identities": [
    {"name": "ci", "credentials": [{"accessKey": "CI", "secretKey": "s3cret"}], "actions": ["Admin"]},
    {"name": "anonymous", "actions": ["Read:kiln"]}]})");
  Strings command = split(
      "server -dir=s3 -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.peers=none -master.telemetry=false "
      "-master.volumeSizeLimitMB=8 "
      "-volume.max=40 -s3 -s3.config=s3/identities.json -s3.port.iceberg=0 -filer.localSocket=filer "
      "-s3.localSocket=socket",
      " ");
  int port = 0;
  {
    const std::array<Listener, 8> free_ports;
    const Listener* next = free_ports.data();
    for (const char* part : {"master", "volume", "filer", "s3"}) {
      command.push_back(fmt::format("-{}.port={}", part, port = (next++)->port));
      command.push_back(fmt::format("-{}.port.grpc={}", part, (next++)->port));
    }
  }
  const Server seaweed(
      joined({fetched("tools/bin/weed"), "-logdir=s3", "-stderrthreshold=FATAL", "-alsologtostderr=false"}, command),
      port);
  const std::string endpoint = fmt::format("http://127.0.0.1:{}", port);
  const Strings put = split(
      "curl -fsS -X PUT --retry 9 --retry-all-errors --aws-sigv4 aws:amz:us-east-1:s3 -u CI:s3cret "
      "-H x-amz-content-sha256:UNSIGNED-PAYLOAD",
      " ");
  ASSERT_EQ(execute(joined(put, {endpoint + "/kiln"})).status, 0);
  // It makes buckets before it has a volume for their objects.
  ASSERT_EQ(execute(joined(put, {"--data-binary", std::string(10'000, 'x'), endpoint + "/kiln/ready"})).status, 0);
  variables_.insert(variables_.end(),
                    {"AWS_ENDPOINT_URL=" + endpoint, "AWS_ACCESS_KEY_ID=CI", "AWS_SECRET_ACCESS_KEY=s3cret"});
  const std::string remote = "s3://kiln/a b+c";
  expect_sharing(remote);

  write("credentials",
        "[other]\r\naws_access_key_id = no\r\n[ci]\r\naws_access_key_id = CI\r\naws_secret_access_key = s3cret\r\n");
  const Strings keyless{"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY="};
  EXPECT_EQ(layered(ffmpeg_filters, joined(reader(remote), keyless)).compiles, 0U);
  EXPECT_THAT(doctor(joined(writer(remote), keyless)),
              AllOf(StartsWith("FAIL"), HasSubstr("PUT with status 403, AccessDenied")));
  EXPECT_THAT(
      doctor(joined(joined(writer(remote), keyless), {"AWS_PROFILE=ci", "AWS_SHARED_CREDENTIALS_FILE=credentials"})),
      StartsWith("ok"));
  EXPECT_THAT(doctor(writer("s3://missing")), AllOf(StartsWith("FAIL"), HasSubstr("NoSuchBucket")));
  variables_.emplace_back("AWS_SECRET_ACCESS_KEY=wrong-s3cret");
  EXPECT_THAT(doctor(writer(remote)), AllOf(StartsWith("FAIL"), HasSubstr("SignatureDoesNotMatch")));
  expect_counted_miss(reader(remote), "SignatureDoesNotMatch");
}

TEST_F(Servers, ValkeyServesAnotherMachineOverTls) {
  NEEDS(exists(fetched("tools/bin/valkey-server")), "Valkey: scripts/fetch-drivers tools");
  make_certificate();
  const int port = Listener().port;
  const Server valkey(joined({fetched("tools/bin/valkey-server"), "--save", "", "--tls-port", std::to_string(port)},
                             split("--bind 127.0.0.1 --port 0 --tls-cert-file tls.pem --tls-key-file tls.key "
                                   "--tls-auth-clients no --requirepass s3cret",
                                   " ")),
                      port);
  const std::string remote = fmt::format("rediss://:s3cret@127.0.0.1:{}", port);
  EXPECT_THAT(doctor(writer(remote)), AllOf(StartsWith("FAIL"), HasSubstr("certificate is not trusted")));
  expect_counted_miss(reader(remote), "certificate is not trusted");
  variables_.push_back("SSL_CERT_FILE=" + path("tls.pem"));
  EXPECT_THAT(doctor(writer(replace_all(remote, "rediss", "redis"))), HasSubstr("takes rediss://"));
  expect_sharing(remote);
}

TEST_F(QuickServers, BadCredentialsGetOneLineAndFailNoBuild) {
  const MockServer server([](const std::string& request) {
    const bool is_signed = contains(request, "Credential=OLD/");
    return is_signed ? MockServer::Answer("400 Bad", "<Code>ExpiredToken</Code>") : MockServer::Answer("403 No", "");
  });
  variables_.insert(variables_.end(), {"AWS_ENDPOINT_URL=" + address_of(server), "AWS_CONFIG_FILE=" + path("aws")});
  const auto errors_with = [&](const std::string& command) {
    write("aws", "[default]\ncredential_process = " + command);
    const Ran ran = layered(Script{seven_[0], {"result", writes_7, "-DA"}},
                            joined(reader("s3://bucket"), {"CLKILN_REMOTE_TIMEOUT=2s"}));
    expect_result(ran, 7);
    EXPECT_GT(counters().errors, 0);
    return split(ran.errors, "\n");
  };
  write("old", R"({"Version": 1, "AccessKeyId": "OLD", "SecretAccessKey": "B", "SessionToken": "C"})");
  EXPECT_THAT(errors_with("cat " + path("old")), ElementsAre(HasSubstr("session token has expired")));
  EXPECT_THAT(errors_with("sleep 600"), ElementsAre(HasSubstr("credential_process has not ended")));
  write("aws", "");
  layered(seven_, reader("s3://bucket"));
  EXPECT_THAT(clkiln({"explain"}).output, HasSubstr("the remote answered 403"));
}

TEST_F(QuickServers, ARedisClusterThatAsksForCertificatesServesAnotherCache) {
  NEEDS(!lacks("redis-server"), "redis-server");
  make_certificate();
  const auto node = [](int port, int bus) {
    return split(
        fmt::format(
            "redis-server --bind 127.0.0.1 --port 0 --tls-port {0} --tls-cert-file tls.pem --tls-key-file tls.key "
            "--tls-ca-cert-file tls.pem --tls-cluster yes --cluster-enabled yes --cluster-port {1} "
            "--cluster-config-file {0}.conf",
            port, bus),
        " ");
  };
  std::array<int, 4> ports{};
  std::ranges::transform(std::array<Listener, 4>(), ports.begin(), &Listener::port);
  const Server first(node(ports[0], ports[1]), ports[0]);
  const Server second(node(ports[2], ports[3]), ports[2]);
  const auto tell = [&](int port, const std::string& words) {
    return execute(
               split(fmt::format("redis-cli --tls --cert tls.pem --key tls.key --cacert tls.pem -p {} {}", port, words),
                     " "))
        .output;
  };
  tell(ports[0], "cluster addslots 0");
  tell(ports[2], "cluster addslotsrange 1 16383");
  tell(ports[0], fmt::format("cluster meet 127.0.0.1 {} {}", ports[2], ports[3]));
  for (const int port : {ports[0], ports[2]}) {
    while (!contains(tell(port, "cluster info"), "cluster_state:ok")) std::this_thread::sleep_for(100ms);
  }
  const std::string remote = fmt::format("rediss://127.0.0.1:{}", ports[0]);
  variables_.push_back("SSL_CERT_FILE=" + path("tls.pem"));
  EXPECT_THAT(doctor(writer(remote)), AllOf(StartsWith("FAIL"), HasSubstr("remote_certificate")));
  variables_.insert(variables_.end(), {"CLKILN_REMOTE_CERTIFICATE=tls.pem", "CLKILN_REMOTE_CERTIFICATE_KEY=tls.key"});
  layered(seven_, writer(remote));
  EXPECT_EQ(layered(seven_, reader(remote)).compiles, 0U) << clkiln({"explain"}).output;
}

TEST_F(QuickServers, ASessionTokenIsSentAndSignedAndAWrongRegionIsNamed) {
  const MockServer server([](const std::string& request) {
    EXPECT_THAT(request,
                AllOf(StartsWith("GET /bucket/prefix/00/"), HasSubstr("x-amz-security-token: s3cret-token\r\n"),
                      HasSubstr("/eu-west-1/s3/aws4_request"), HasSubstr(";x-amz-security-token")));
    return MockServer::Answer("301 Moved\r\nx-amz-bucket-region: us-west-2",
                              "<Code>PermanentRedirect</Code>s3cret-token");
  });
  variables_.insert(variables_.end(),
                    {"AWS_ENDPOINT_URL_S3=" + address_of(server), "AWS_REGION=eu-west-1", "AWS_ACCESS_KEY_ID=A",
                     "AWS_SECRET_ACCESS_KEY=B", "AWS_SESSION_TOKEN=s3cret-token"});
  EXPECT_THAT(doctor(reader("s3://bucket/prefix")), HasSubstr("the bucket's region is us-west-2"));
}

TEST_F(QuickServers, ARedirectIsFollowedAndTheTokenStaysBehind) {
  const std::string entry = read_file(uploaded(seven_));
  std::atomic<int> uploads = 0;
  const MockServer store([&](const std::string& request) {
    EXPECT_THAT(request, Not(HasSubstr("s3cret")));
    uploads += request.starts_with("PUT") && !contains(request, "Content-Length: 0") ? 1 : 0;
    return MockServer::Answer("200 OK", entry);
  });
  const MockServer front([&](const std::string& request) {
    EXPECT_THAT(request, AllOf(HasSubstr("Bearer s3cret"), HasSubstr(" /ac/")));
    return MockServer::Answer("302 Found\r\nLocation: " + address_of(store), "");
  });
  variables_.insert(variables_.end(), {"CLKILN_REMOTE_TOKEN=s3cret", "CLKILN_REMOTE_LAYOUT=bazel"});
  EXPECT_EQ(layered(seven_, reader(address_of(front))).compiles, 0U);
  layered(Script{{"result", writes_v, "-DV=1"}}, writer(address_of(front)));
  EXPECT_EQ(uploads, 4) << "an entry, its alias, and the two records that explain misses";
}

TEST_F(QuickServers, AnOldLibcurlServesHttpButFollowsNoRedirectAndNamesItsAgeForS3) {
  const std::string entry = read_file(uploaded(seven_));
  const MockServer store([&](const std::string&) { return MockServer::Answer("200 OK", entry); });
  const MockServer front(
      [&](const std::string&) { return MockServer::Answer("302 Found\r\nLocation: " + address_of(store), ""); });
  // A copy that says it is the one of Ubuntu 22.04.
  const unsigned version = CLKILN_CURL(curl_version_info)(CURLVERSION_FIRST)->version_num;
  write("old/libcurl.so.4",
        replace_all(read_file(library_candidates("libcurl.so.4").at(0)), bytes_of(version), bytes_of(0x075100U)));
  variables_.push_back("LD_LIBRARY_PATH=" + path("old"));
  EXPECT_EQ(layered(seven_, reader(address_of(store))).compiles, 0U);
  expect_counted_miss(reader(address_of(front)), "status 302");
  variables_.push_back("AWS_ENDPOINT_URL=" + address_of(store));
  expect_counted_miss(reader("s3://bucket"), "S3 needs libcurl 7.85");
}

TEST_F(QuickServers, AForbiddenReadIsAMissAndARefusedUploadHoldsUpNoOther) {
  std::atomic<int> uploads = 0;
  std::atomic<bool> has_refused = false;
  const MockServer server([&](const std::string& request) {
    if (request.starts_with("GET")) return MockServer::Answer("403 Forbidden", "");
    ++uploads;
    const bool is_entry = matches("*Content-Length: [0-9][0-9][0-9][0-9]*", request);
    return MockServer::Answer(is_entry && !has_refused.exchange(true) ? "413 Too Large" : "200 OK", "");
  });
  const Strings uploading =
      joined(writer(address_of(server)), {"CLKILN_CACHE_DIR=" + cache().root(), "OPENCL_LAYERS=" + layer_file});
  const File lock = keep_finisher_out(address_of(server));
  execute(application(
              {seven_[0], {"result", writes_v, "-DV=1"}, {"result", writes_v, "-DV=2"}, {"result", writes_v, "-DV=3"}}),
          uploading);
  EXPECT_EQ(counters().errors, 0);
  EXPECT_THAT(clkiln({"flush"}, uploading).errors,
              HasSubstr("not tried again: the server answers PUT with status 413"));
  EXPECT_EQ(uploads, 14) << "the refused one, three entries with their three records each, and a plan";
  EXPECT_THAT(list_folder(cache().path(Part::uploads)), IsEmpty());
  EXPECT_THAT(clkiln({"explain"}).output, HasSubstr("an upload was refused"));
}

TEST_F(QuickServers, PushUploadsWhatWasHereBeforeTheRemote) {
  const Strings uploading = writer("file://" + path("shared"));
  layered(seven_, {uploading[1]});
  EXPECT_EQ(clkiln({"push"}).status, 1);
  EXPECT_EQ(clkiln({"push"}, uploading).output, "1 entries uploaded, 0 there already, 0 refused\n");
  EXPECT_EQ(clkiln({"push"}, uploading).output, "0 entries uploaded, 1 there already, 0 refused\n");
  EXPECT_EQ(layered(seven_, reader("file://" + path("shared"))).compiles, 0U);
}

TEST_F(QuickServers, AKeysTextSignsAndIsNeverShownOrStored) {
  const std::string text = read_file("site.key");
  const std::string digits = split(text, " \n").at(1);
  const std::string remote = "file://" + path("shared");
  const Strings uploading = joined(writer(remote), {"CLKILN_SIGNING_KEY=" + text, "CLKILN_LOG=" + path("writer/log")});
  {
    const File lock = keep_finisher_out(remote);
    execute(application(seven_),
            joined(uploading, {"OPENCL_LAYERS=" + layer_file, "CLKILN_CACHE_DIR=" + cache().root()}));
    EXPECT_THAT(list_folder(cache().path(Part::uploads)), testing::SizeIs(1));
    EXPECT_EQ(execute({"grep", "-r", digits, "cache", "writer"}).status, 1);
  }
  layered(seven_, uploading);
  EXPECT_EQ(layered(seven_, joined(reader(remote), {"CLKILN_TRUSTED_KEYS=" + read_file("site.pub")})).compiles, 0U);
  for (const std::string& variable :
       {"CLKILN_SIGNING_KEY=" + text, "CLKILN_SIGNING_KEY=" + digits, "CLKILN_TRUSTED_KEYS=" + text}) {
    for (const Strings& command : {Strings{"config"}, {"doctor", "--quick"}, {"export", "bundle"}, {"push"}}) {
      const Ran ran = clkiln(command, joined(uploading, {variable, "OCL_ICD_VENDORS=none"}));
      EXPECT_THAT(ran.output + ran.errors, Not(HasSubstr(digits.substr(0, 20)))) << command[0];
    }
  }
}

TEST_F(QuickServers, ImportRequiresTheSignatureOfATrustedKeyIfAsked) {
  layered(seven_);
  clkiln({"keygen", "stranger"});
  clkiln({"export", "plain"});
  clkiln({"export", "foreign"}, {"CLKILN_SIGNING_KEY=stranger.key"});
  clkiln({"export", "signed"}, {"CLKILN_SIGNING_KEY=site.key"});
  // The same signature on other content, whose checksum is right.
  clkiln({"export", "--recipes-only", "other"});
  execute({"sh", "-ec", "zstd -d <other >altered; zstd -d <signed | tar x signature; tar rf altered signature"});
  const Strings trusting{"CLKILN_TRUSTED_KEYS=site.pub", "CLKILN_CACHE_DIR=" + path("new")};
  for (const auto& [file, cause] :
       {std::pair{"plain", "not signed"}, {"foreign", "not among trusted_keys"}, {"altered", "it was altered"}}) {
    const Ran ran = clkiln({"import", "--require-signature", file}, trusting);
    EXPECT_EQ(ran.status, 1);
    EXPECT_THAT(ran.errors, HasSubstr(cause));
  }
  EXPECT_EQ(clkiln({"import", "altered"}, trusting).status, 1);
  EXPECT_FALSE(exists("new"));
  EXPECT_THAT(clkiln({"import", "--require-signature", "signed"}).errors, HasSubstr("trusted_keys: there are none"));
  EXPECT_THAT(clkiln({"import", "--require-signature", "signed"}, trusting).output, StartsWith("1 entries"));
  EXPECT_EQ(clkiln({"import", "foreign"}, trusting).status, 0);
}

}  // namespace
}  // namespace clkiln
