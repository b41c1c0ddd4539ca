// Preloaded into a server, so that its wall clock is the Unix milliseconds in the file that
// $FROZEN_CLOCK names. Steady time runs on. It never allocates, since allocators read the clock.
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const _Atomic int64_t* unix_ms;

__attribute__((constructor)) static void MapClock(void) {
  const int file = open(getenv("FROZEN_CLOCK"), O_RDONLY);
  unix_ms = mmap(NULL, sizeof *unix_ms, PROT_READ, MAP_SHARED, file, 0);
  close(file);
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  if (clock != CLOCK_REALTIME || unix_ms == NULL) return syscall(SYS_clock_gettime, clock, time);
  const int64_t now = *unix_ms;
  *time = (struct timespec){.tv_sec = now / 1000, .tv_nsec = now % 1000 * 1000000};
  return 0;
}
