// Preloaded into a link, to cause the faults that need privileges or luck. FAULT chooses one:
//   full        writes to the store stop halfway, with ENOSPC
//   kill        the process dies halfway through its first write of an entry
//   other-user  the process takes itself for another user
//   no-locks    the file system has no locks
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_chosen(const char *fault) {
  const char *chosen = getenv("FAULT");
  return chosen && strcmp(chosen, fault) == 0;
}

static int path_has(int file, const char *part) {
  char link[64], path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  return readlink(link, path, sizeof path - 1) > 0 && strstr(path, part);
}

static int fail(int error) {
  errno = error;
  return -1;
}

ssize_t write(int file, const void *bytes, size_t count) {
  int is_full = is_chosen("full") && path_has(file, "/link-cache/");
  int is_fatal = is_chosen("kill") && path_has(file, "/.unfinished-");
  ssize_t written = syscall(SYS_write, file, bytes, is_full || is_fatal ? count / 2 : count);
  if (is_fatal)
    raise(SIGKILL);
  return is_full ? fail(ENOSPC) : written;
}

ssize_t pwrite64(int file, const void *bytes, size_t count, off64_t offset) {
  if (is_chosen("full") && path_has(file, "/link-cache/"))
    return fail(ENOSPC);
  return syscall(SYS_pwrite64, file, bytes, count, offset);
}

uid_t geteuid(void) { return syscall(SYS_geteuid) + is_chosen("other-user"); }

int fcntl(int file, int command, ...) {
  va_list arguments;
  va_start(arguments, command);
  void *argument = va_arg(arguments, void *);
  va_end(arguments);
  if (is_chosen("no-locks") && (command == F_SETLK || command == F_GETLK))
    return fail(ENOLCK);
  return syscall(SYS_fcntl, file, command, argument);
}
