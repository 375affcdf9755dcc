#include "check.h"

#pragma omp declare target
inline int next_serial() {
  static int serial;
  return ++serial;
}

// Returns what the last call was given. It stays out of line, so each part that calls it emits a copy.
template <class T> __attribute__((noinline)) T keep(T value) {
  static T kept;
  T previous = kept;
  kept = value;
  return previous;
}

template <class T> struct Tally {
  static T total;
  static T add(T amount) { return total += amount; }
};
template <class T> T Tally<T>::total;
#pragma omp end declare target

template <class T> T serial_times(T factor) { return ON_DEVICE(next_serial() * factor); }

int continue_elsewhere();
int serial_times_elsewhere(int factor);
