/*
 * Keeps the trace, and carries out the plan. FAULT_DISK names a directory with:
 *
 *   root/   the files whose changes are recorded
 *   trace   { event (4), length (4), inode (8), number (8), bytes }, little-endian
 *   plan    struct plan, which the rig writes while the process runs
 */
#define _GNU_SOURCE
#include "recorder.h"
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum action { NOTHING, HALT, FAIL, DELAY };

struct plan {
  _Atomic int32_t action;
  /* A bit for each call that it applies to, if the file's name has `part` in it. */
  int32_t calls;
  /* So many of those pass, and then so many are struck. */
  int32_t skip, times;
  /* An errno, or microseconds. */
  int32_t value;
  int32_t struck, halted;
  char part[100];
  /* The first call that was struck. */
  int32_t struck_call;
  char struck_name[124];
};

static char root[PATH_MAX];
static size_t root_length;
static int trace = -1;
static struct plan *plan;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void give_up(const char *what) {
  perror(what);
  abort();
}

static int open_beside_root(const char *directory, const char *name, int flags) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", directory, name);
  int fd = syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC);
  if (fd < 0) give_up(path);
  return fd;
}

__attribute__((constructor)) static void begin(void) {
  const char *directory = getenv("FAULT_DISK");
  if (!directory) return;
  trace = open_beside_root(directory, "trace", O_WRONLY | O_APPEND);
  int fd = open_beside_root(directory, "plan", O_RDWR);
  plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (plan == MAP_FAILED) give_up("the plan");
  close(fd);
  root_length = snprintf(root, sizeof root, "%s/root", directory);
}

static bool is_below_root(struct place *place) {
  if (strncmp(place->absolute, root, root_length) != 0) return false;
  const char *rest = place->absolute + root_length;
  place->name = *rest == '/' ? rest + 1 : rest;
  return *rest == '/' || *rest == 0;
}

bool find_path(const char *path, struct place *place) {
  if (root_length == 0) return false;
  char *start = place->absolute;
  if (*path != '/') {
    if (!getcwd(start, PATH_MAX - 1)) return false;
    start = stpcpy(start + strlen(start), "/");
  }
  snprintf(start, place->absolute + PATH_MAX - start, "%s", path);
  return is_below_root(place);
}

bool find_descriptor(int fd, struct place *place) {
  if (root_length == 0 || fstat(fd, &place->status) != 0) return false;
  if (!S_ISREG(place->status.st_mode) && !S_ISDIR(place->status.st_mode)) return false;
  char link[32];
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  ssize_t length = readlink(link, place->absolute, PATH_MAX - 1);
  if (length < 0) give_up(link);
  place->absolute[length] = 0;
  return is_below_root(place);
}

static void lock_trace(short type) {
  struct flock whole = {.l_type = type};
  while (fcntl(trace, F_SETLKW, &whole) != 0) {
    if (errno != EINTR) give_up("the lock of the trace");
  }
}

static void die(void) {
  kill(getpid(), SIGKILL);
  for (;;) pause();
}

void lock(void) {
  pthread_mutex_lock(&mutex);
  lock_trace(F_WRLCK);
  // The other processes of a server end at their next call.
  if (plan->halted) die();
}

void unlock(void) {
  int kept = errno;
  lock_trace(F_UNLCK);
  pthread_mutex_unlock(&mutex);
  errno = kept;
}

static enum action action_for(enum call call, const char *name) {
  enum action action = plan->action;
  if (action == NOTHING || !(plan->calls & 1 << call) || !strstr(name, plan->part)) return NOTHING;
  if (plan->skip > 0) {
    plan->skip--;
    return NOTHING;
  }
  if (plan->struck >= plan->times) return NOTHING;
  if (plan->struck == 0) {
    plan->struck_call = call;
    snprintf(plan->struck_name, sizeof plan->struck_name, "%s", name);
  }
  plan->struck++;
  return action;
}

bool is_refused(enum call call, const struct place *place) {
  lock();
  enum action action = action_for(call, place->name);
  int value = plan->value;
  unlock();
  // Before a halt too, so that the other threads have time to send an answer that should have waited for this call.
  if (action == DELAY || action == HALT) usleep(value);
  if (action == HALT) {
    lock();
    plan->halted = true;
    die();
  }
  if (action == FAIL) errno = value;
  return action == FAIL;
}

uint64_t record(enum event event, uint64_t inode, uint64_t number, const void *bytes, size_t length) {
  int kept = errno;
  struct {
    uint32_t event, length;
    uint64_t inode, number;
  } header = {event, length, inode, number};
  struct iovec parts[] = {{&header, sizeof header}, {(void *)bytes, length}};
  off_t place = lseek(trace, 0, SEEK_END);
  if (syscall(SYS_writev, trace, parts, 2) != (long)(sizeof header + length)) give_up("the trace");
  errno = kept;
  return place;
}

void record_names(enum event event, const char *from, const char *to) {
  char both[2 * PATH_MAX];
  record(event, 0, strlen(from), both, stpcpy(stpcpy(both, from), to) - both);
}
