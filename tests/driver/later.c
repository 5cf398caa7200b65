// Preloaded on Linux: the wall clock runs LATER_SECONDS ahead. File times and the monotonic clock stay true.

#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now) {
  int status = syscall(SYS_clock_gettime, clock, now);
  if (status == 0 && clock == CLOCK_REALTIME) now->tv_sec += atol(getenv("LATER_SECONDS"));
  return status;
}
