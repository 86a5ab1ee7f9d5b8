/*
 * Stands in for the C library's file calls, through LD_PRELOAD. Each is really made, and what it changed is recorded.
 * A change made in any other way, as through mmap or io_uring, is missing from the trace, which disk.ts then notices.
 */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include "recorder.h"
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

#define REAL(name)                            \
  ({                                          \
    static __typeof__(name) *_Atomic real;    \
    if (!real) real = dlsym(RTLD_NEXT, #name); \
    real;                                     \
  })
/* On a 64-bit system the two are one function. */
#define ALSO_64(name) extern __typeof__(name) name##64 __attribute__((alias(#name)))

static void record_made(enum event event, const struct place *place) {
  struct stat status;
  stat(place->absolute, &status);
  record(event, status.st_ino, 0, place->name, strlen(place->name));
}

int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  struct place place;
  if (!find_path(path, &place)) return REAL(open)(path, flags, mode);
  bool is_new = flags & O_CREAT && access(path, F_OK) != 0;
  if (is_refused(is_new ? CREATE : OPEN, &place)) return -1;
  lock();
  is_new = is_new && access(path, F_OK) != 0;
  int fd = REAL(open)(path, flags, mode);
  if (fd >= 0 && is_new) record_made(MADE_FILE, &place);
  else if (fd >= 0 && flags & O_TRUNC && fstat(fd, &place.status) == 0) record(TRUNCATED, place.status.st_ino, 0, "", 0);
  unlock();
  return fd;
}
ALSO_64(open);

DIR *opendir(const char *path) {
  struct place place;
  return find_path(path, &place) && is_refused(OPEN, &place) ? NULL : REAL(opendir)(path);
}

/* An offset of -1 is the descriptor's own. */
static ssize_t write_recorded(int fd, const struct place *place, const struct iovec *parts, int count, off_t offset) {
  struct iovec half;
  if (is_refused(WRITE, place)) {
    // A disk that fills up takes what still fits, and says why only at the next write.
    static _Atomic bool was_short;
    if (errno != ENOSPC || count == 0 || parts->iov_len < 2 || was_short) return -1;
    was_short = true;
    half = (struct iovec){parts->iov_base, parts->iov_len / 2};
    parts = &half;
    count = 1;
  }
  lock();
  ssize_t written = offset < 0 ? REAL(writev)(fd, parts, count) : REAL(pwritev)(fd, parts, count, offset);
  if (offset < 0 && written > 0) offset = lseek(fd, 0, SEEK_CUR) - written;
  for (ssize_t left = written; left > 0; parts++) {
    size_t length = parts->iov_len < (size_t)left ? parts->iov_len : (size_t)left;
    record(WROTE, place->status.st_ino, offset, parts->iov_base, length);
    offset += length;
    left -= length;
  }
  unlock();
  return written;
}

ssize_t write(int fd, const void *bytes, size_t length) {
  struct place place;
  if (!find_descriptor(fd, &place)) return REAL(write)(fd, bytes, length);
  return write_recorded(fd, &place, &(struct iovec){(void *)bytes, length}, 1, -1);
}

ssize_t writev(int fd, const struct iovec *parts, int count) {
  struct place place;
  return find_descriptor(fd, &place) ? write_recorded(fd, &place, parts, count, -1) : REAL(writev)(fd, parts, count);
}

ssize_t pwritev(int fd, const struct iovec *parts, int count, off_t offset) {
  struct place place;
  if (!find_descriptor(fd, &place)) return REAL(pwritev)(fd, parts, count, offset);
  return write_recorded(fd, &place, parts, count, offset);
}
ALSO_64(pwritev);

ssize_t pwrite(int fd, const void *bytes, size_t length, off_t offset) {
  return pwritev(fd, &(struct iovec){(void *)bytes, length}, 1, offset);
}
ALSO_64(pwrite);

ssize_t read(int fd, void *bytes, size_t length) {
  struct place place;
  return find_descriptor(fd, &place) && is_refused(READ, &place) ? -1 : REAL(read)(fd, bytes, length);
}

ssize_t pread(int fd, void *bytes, size_t length, off_t offset) {
  struct place place;
  return find_descriptor(fd, &place) && is_refused(READ, &place) ? -1 : REAL(pread)(fd, bytes, length, offset);
}
ALSO_64(pread);

int ftruncate(int fd, off_t length) {
  struct place place;
  if (!find_descriptor(fd, &place)) return REAL(ftruncate)(fd, length);
  if (is_refused(TRUNCATE, &place)) return -1;
  lock();
  int result = REAL(ftruncate)(fd, length);
  if (result == 0) record(TRUNCATED, place.status.st_ino, length, "", 0);
  unlock();
  return result;
}
ALSO_64(ftruncate);

int truncate(const char *path, off_t length) {
  int fd = open(path, O_WRONLY);
  if (fd < 0) return -1;
  int result = ftruncate(fd, length), kept = errno;
  close(fd);
  errno = kept;
  return result;
}
ALSO_64(truncate);

/* A sync covers what was written before it began, and counts once it has ended. Others write meanwhile. */
static int sync_recorded(int fd, int (*sync)(int)) {
  struct place place;
  if (!find_descriptor(fd, &place)) return sync(fd);
  lock();
  uint64_t began = record(SYNC_BEGAN, place.status.st_ino, 0, "", 0);
  unlock();
  int result = is_refused(SYNC, &place) ? -1 : sync(fd);
  lock();
  record(result == 0 ? SYNCED : SYNC_FAILED, place.status.st_ino, began, "", 0);
  unlock();
  return result;
}

int fsync(int fd) { return sync_recorded(fd, REAL(fsync)); }
int fdatasync(int fd) { return sync_recorded(fd, REAL(fdatasync)); }

int mkdir(const char *path, mode_t mode) {
  struct place place;
  if (!find_path(path, &place) || access(path, F_OK) == 0) return REAL(mkdir)(path, mode);
  if (is_refused(CREATE, &place)) return -1;
  lock();
  int result = REAL(mkdir)(path, mode);
  if (result == 0) record_made(MADE_DIRECTORY, &place);
  unlock();
  return result;
}

static int name_recorded(enum event event, const char *from, const char *to, int (*name)(const char *, const char *)) {
  struct place source, target;
  if (!find_path(from, &source) || !find_path(to, &target)) return name(from, to);
  if (is_refused(event == RENAMED ? RENAME : CREATE, &target)) return -1;
  lock();
  int result = name(from, to);
  if (result == 0) record_names(event, source.name, target.name);
  unlock();
  return result;
}

int rename(const char *from, const char *to) { return name_recorded(RENAMED, from, to, REAL(rename)); }
int link(const char *from, const char *to) { return name_recorded(LINKED, from, to, REAL(link)); }

static int remove_recorded(const char *path, int (*remove)(const char *)) {
  struct place place;
  if (!find_path(path, &place)) return remove(path);
  if (is_refused(REMOVE, &place)) return -1;
  lock();
  int result = remove(path);
  if (result == 0) record(REMOVED, 0, 0, place.name, strlen(place.name));
  unlock();
  return result;
}

int unlink(const char *path) { return remove_recorded(path, REAL(unlink)); }
int rmdir(const char *path) { return remove_recorded(path, REAL(rmdir)); }

/* Where the plan would have this fail, it reports a disk with no room. */
int statfs64(const char *path, struct statfs64 *status) {
  struct place place;
  int result = REAL(statfs64)(path, status);
  if (result == 0 && find_path(path, &place) && is_refused(STATFS, &place)) status->f_bavail = status->f_bfree = 0;
  return result;
}

/* LevelDB uses stdio, whose own calls cannot be stood in for. So it gets a stream that makes the calls above. */

static ssize_t read_stream(void *fd, char *bytes, size_t length) { return read((intptr_t)fd, bytes, length); }
static int close_stream(void *fd) { return close((intptr_t)fd); }

static ssize_t write_stream(void *fd, const char *bytes, size_t length) {
  size_t done = 0;
  for (ssize_t written; done < length && (written = write((intptr_t)fd, bytes + done, length - done)) > 0;) done += written;
  return done;
}

static int seek_stream(void *fd, off64_t *offset, int whence) {
  *offset = lseek((intptr_t)fd, *offset, whence);
  return *offset < 0 ? -1 : 0;
}

FILE *fopen(const char *path, const char *mode) {
  struct place place;
  if (!find_path(path, &place)) return REAL(fopen)(path, mode);
  int access = strchr(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
  int fd = open(path, access | (*mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0), 0666);
  if (fd < 0) return NULL;
  cookie_io_functions_t functions = {read_stream, write_stream, seek_stream, close_stream};
  FILE *stream = fopencookie((void *)(intptr_t)fd, mode, functions);
  // For fileno, which is how a stream is synced.
  if (stream) stream->_fileno = fd;
  return stream;
}
ALSO_64(fopen);
