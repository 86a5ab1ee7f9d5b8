/* What calls.c needs of recorder.c. The numbers and layouts are shared with plan.ts and trace.ts. */
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/uio.h>

#pragma GCC visibility push(hidden)

enum call { OPEN, READ, CREATE, WRITE, TRUNCATE, SYNC, RENAME, REMOVE, STATFS };
enum event { MADE_FILE, MADE_DIRECTORY, WROTE, TRUNCATED, SYNC_BEGAN, SYNCED, SYNC_FAILED, RENAMED, LINKED, REMOVED };

struct place {
  char absolute[PATH_MAX];
  /* Below the root, so empty for the root itself. */
  const char *name;
  /* Only where the place was found by a descriptor. */
  struct stat status;
};

/* Both say whether it is on the disk that is being recorded. */
bool find_path(const char *path, struct place *place);
bool find_descriptor(int fd, struct place *place);

/* Does what the plan has for this call. True means that the call must fail, and errno is set. */
bool is_refused(enum call call, const struct place *place);

/* A change and its record are made under one lock, across threads and processes, so the trace has their true order. */
void lock(void);
void unlock(void);

/* Returns the record's place in the trace. */
uint64_t record(enum event event, uint64_t inode, uint64_t number, const void *bytes, size_t length);
void record_names(enum event event, const char *from, const char *to);

#pragma GCC visibility pop
