#pragma omp declare target
// Appends a digit to the trace, and returns the trace.
int record(int digit);
// On the device, prints the trace and then appends to it.
void report(const char *event, int digit);

struct Recorded {
  int trace_so_far;
  Recorded(int digit) : trace_so_far(record(digit)) {}
};
#pragma omp end declare target

int record_elsewhere(int digit);
int start_again();
