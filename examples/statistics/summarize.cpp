// Summarizes evenly spaced values. All kernels are in the library.
#include "statistics.h"
#include <cstdio>

int main() {
  constexpr int count = 1024, bins = 4;
  static double values[count];
  for (int i = 0; i < count; i++)
    values[i] = (i + 0.5) / count;

  int counts[bins] = {};
  statistics::histogram(values, count, counts, bins);
  statistics::Moments moments = statistics::moments(values, count);
  std::printf("mean %.4f, variance %.4f, quarters %d %d %d %d\n", moments.mean, moments.variance, counts[0], counts[1],
              counts[2], counts[3]);
}
