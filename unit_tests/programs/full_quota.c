// Preloaded, it has each new file of clkiln's fail when it is closed, as on NFS when the quota is full.
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int close(int descriptor) {
  char link[64];
  char path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  const int is_new = readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/.clkiln-") != NULL;
  const int result = (int)syscall(SYS_close, descriptor);
  if (!is_new) return result;
  errno = EDQUOT;
  return -1;
}
