// Preloaded into the process that the audit watches, and so into any program that the compiler starts. It appends a
// record to $CLKILN_RECORD for each variable that is read, file that is opened or looked for, and program that is run.
// A record is one letter (V variable, R file read or looked for, W file written, X program run), a name, and a NUL.
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/fcntl.h>
#include <linux/limits.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

// The headers that declare the functions below are left out, so that one signature can stand for several.
extern char** environ;
long syscall(long number, ...);
int snprintf(char* text, size_t size, const char* format, ...);

static char* value_of(const char* name) {
  const size_t size = strlen(name);
  for (char** entry = environ; entry != NULL && *entry != NULL; ++entry) {
    if (strncmp(*entry, name, size) == 0 && (*entry)[size] == '=') return *entry + size + 1;
  }
  return NULL;
}

static void record(char kind, int folder, const char* name) {
  const char* log = value_of("CLKILN_RECORD");
  if (log == NULL || name == NULL || name[0] == '\0') return;
  const int saved = errno;
  char base[PATH_MAX] = "";
  char text[2 * PATH_MAX];
  if (kind != 'V' && name[0] != '/') {
    snprintf(text, sizeof text, folder == AT_FDCWD ? "/proc/self/cwd" : "/proc/self/fd/%d", folder);
    syscall(SYS_readlinkat, AT_FDCWD, text, base, sizeof base - 1);
  }
  snprintf(text, sizeof text, "%c%s%s%s", kind, base, base[0] != '\0' ? "/" : "", name);
  const long file = syscall(SYS_openat, AT_FDCWD, log, O_WRONLY | O_APPEND | O_CLOEXEC);
  syscall(SYS_write, file, text, strlen(text) + 1);
  syscall(SYS_close, file);
  errno = saved;
}

static char kind_of(intptr_t flags) { return (flags & O_CREAT) != 0 ? 'W' : 'R'; }

typedef intptr_t Word;
typedef Word Function(Word, Word, Word, Word, Word, Word);

// NOLINTBEGIN(performance-no-int-to-ptr,bugprone-reserved-identifier)
#define WATCH(name, kind, folder, path)                            \
  Word name(Word a, Word b, Word c, Word d, Word e, Word f) {      \
    record(kind, (int)(folder), (const char*)(path));              \
    return ((Function*)dlsym(RTLD_NEXT, #name))(a, b, c, d, e, f); \
  }

WATCH(open, kind_of(b), AT_FDCWD, a)
WATCH(open64, kind_of(b), AT_FDCWD, a)
WATCH(__open_2, 'R', AT_FDCWD, a)
WATCH(__open64_2, 'R', AT_FDCWD, a)
WATCH(openat, kind_of(c), a, b)
WATCH(openat64, kind_of(c), a, b)
WATCH(__openat_2, 'R', a, b)
WATCH(__openat64_2, 'R', a, b)
WATCH(fopen, *(const char*)b == 'r' ? 'R' : 'W', AT_FDCWD, a)
WATCH(fopen64, *(const char*)b == 'r' ? 'R' : 'W', AT_FDCWD, a)
WATCH(opendir, 'R', AT_FDCWD, a)
WATCH(access, 'R', AT_FDCWD, a)
WATCH(faccessat, 'R', a, b)
WATCH(stat, 'R', AT_FDCWD, a)
WATCH(stat64, 'R', AT_FDCWD, a)
WATCH(lstat, 'R', AT_FDCWD, a)
WATCH(lstat64, 'R', AT_FDCWD, a)
WATCH(fstatat, 'R', a, b)
WATCH(fstatat64, 'R', a, b)
WATCH(statx, 'R', a, b)
WATCH(__xstat, 'R', AT_FDCWD, b)
WATCH(__xstat64, 'R', AT_FDCWD, b)
WATCH(__lxstat, 'R', AT_FDCWD, b)
WATCH(__lxstat64, 'R', AT_FDCWD, b)
WATCH(__fxstatat, 'R', b, c)
WATCH(__fxstatat64, 'R', b, c)
WATCH(execv, 'X', AT_FDCWD, a)
WATCH(execve, 'X', AT_FDCWD, a)
WATCH(execvp, 'X', AT_FDCWD, a)
WATCH(execvpe, 'X', AT_FDCWD, a)
WATCH(posix_spawn, 'X', AT_FDCWD, b)
WATCH(posix_spawnp, 'X', AT_FDCWD, b)
// NOLINTEND(performance-no-int-to-ptr,bugprone-reserved-identifier)

char* getenv(const char* name) {
  record('V', 0, name);
  return value_of(name);
}

char* secure_getenv(const char* name) { return getenv(name); }

// A library that is opened with RTLD_DEEPBIND would reach the C library directly. The call must stay the last thing
// here, so that it compiles to a jump: dlopen searches the run path of whoever it returns to.
void* dlopen(const char* path, int flags) {
  return ((void* (*)(const char*, int))dlsym(RTLD_NEXT, "dlopen"))(path, flags & ~RTLD_DEEPBIND);
}
