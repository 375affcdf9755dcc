// Runs `compute` on the host and on the device, and compares what each has noted. So the host's libraries are the reference.
#include <stdio.h>

enum { MOST_NOTES = 12000 };

typedef struct {
  int count;
  struct {
    int line;
    // The error that is allowed. A negative one allows as much, and either sign for zero and infinity.
    double value, slack;
  } notes[MOST_NOTES];
} Log;

#pragma omp declare target
__attribute__((noinline)) static void note(Log *log, int line, double value, double slack) {
  if (log->count < MOST_NOTES) log->notes[log->count].line = line, log->notes[log->count].value = value, log->notes[log->count].slack = slack;
  log->count++;
}
// `one` is 1, which the compiler does not know.
static void compute(Log *log, int one);
#pragma omp end declare target

#define NEAR(value, slack) note(log, __LINE__, value, slack)
#define SAME(value) NEAR(value, 0)
#define SAME_BITS(value) (SAME((unsigned)(value)), SAME((unsigned long)(value) >> 32))

static int agree(double own, double hosts, double slack) {
  if (own != own || hosts != hosts) return own != own && hosts != hosts;
  if (slack < 0) own = __builtin_fabs(own), hosts = __builtin_fabs(hosts), slack = -slack;
  if (own == hosts) return !__builtin_signbit(own) == !__builtin_signbit(hosts);
  return __builtin_isfinite(hosts) && __builtin_fabs(own - hosts) <= slack;
}

static int compare(int one) {
  static Log on_host, on_device;
  Log *log = &on_device;
  compute(&on_host, one);
#pragma omp target map(tofrom : log[0 : 1])
  compute(log, one);
  int wrong = on_host.count != on_device.count || on_host.count == 0 || on_host.count > MOST_NOTES;
  if (wrong) printf("%d notes on the device, and %d on the host\n", on_device.count, on_host.count);
  for (int n = 0; n < on_host.count && n < MOST_NOTES && wrong < 30; n++) {
    double own = on_device.notes[n].value, hosts = on_host.notes[n].value;
    if (!agree(own, hosts, on_host.notes[n].slack))
      wrong++, printf("line %d, note %d: %.17g, but the host has %.17g\n", on_host.notes[n].line, n, own, hosts);
  }
  if (!wrong) puts("passed");
  return wrong;
}
