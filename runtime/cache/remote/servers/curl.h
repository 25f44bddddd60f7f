// libcurl, which is loaded on first use: it brings some thirty libraries, which would slow each start of the worker.
#pragma once

#include <curl/curl.h>

#include "runtime/support/text.h"

#define CLKILN_CURL(name) reinterpret_cast<decltype(&(name))>(curl_function(#name))

namespace clkiln {

void* curl_function(const char* name);

/// A part that the text lacks is empty. Percent signs are decoded.
struct Url {
  std::string user;
  std::string password;
  std::string host;
  std::string port;
  std::string path;
};
/// Throws Error, which does not repeat `text`, if that is no URL.
Url parse_url(const std::string& text);

}  // namespace clkiln
