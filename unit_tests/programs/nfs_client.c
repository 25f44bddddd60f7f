// Preloaded, it gives a cache's entries two habits of NFS. A file that was not found stays absent until its folder is
// opened, and the first $NFS_STALE_OPENS opens of one that exists fail with ESTALE.
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char absent[PATH_MAX];
static int stale_opens;

static int is_hidden(const char* path) {
  if (strstr(path, "/entries/") == NULL || strlen(strrchr(path, '/')) != 65) return 0;
  struct stat status;
  if (fstatat(AT_FDCWD, path, &status, 0) != 0) snprintf(absent, sizeof absent, "%s", path);
  errno = ENOENT;
  return strcmp(absent, path) == 0;
}

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  if (is_hidden(path)) return -1;
  const char* wanted = getenv("NFS_STALE_OPENS");
  if (wanted != NULL && strstr(path, "/entries/") != NULL && stale_opens++ < atoi(wanted)) return errno = ESTALE, -1;
  return openat(AT_FDCWD, path, flags, mode);
}

int stat(const char* path, struct stat* status) { return is_hidden(path) ? -1 : fstatat(AT_FDCWD, path, status, 0); }

DIR* opendir(const char* path) {
  if (strlen(absent) == strlen(path) + 65 && strncmp(absent, path, strlen(path)) == 0) absent[0] = '\0';
  return ((DIR * (*)(const char*)) dlsym(RTLD_NEXT, "opendir"))(path);
}
