// The host finds these variables by name, and all kernels must see the one that it found.
//
// defined once: scale results coefficients untouched __omp_rtl_device_environment
#include "check.h"
#include "variables.h"

int main(void) {
  // No device code writes these, so only the host's update stands between them and their initializers.
  scale = 5;
  coefficients[1] = 70;
#pragma omp target update to(scale, coefficients)
  CHECK_EQ(ON_DEVICE(results[0] = scale + coefficients[1]), 75);
  CHECK_EQ(scale_first_result(), 75 * 5 + 70);
  CHECK_EQ(results[1], 0);
#pragma omp target update from(results)
  CHECK_EQ(results[1], 75 * 5 + 70);

  untouched = 0;
#pragma omp target update from(untouched)
  CHECK_EQ(untouched, 99);

  linked[2] = 8;
#pragma omp target data map(tofrom: linked)
  {
    CHECK_EQ(ON_DEVICE(linked[3] = linked[2] + devices_seen()), 8 + omp_get_num_devices());
    CHECK_EQ(double_last_linked(), omp_get_num_devices());
  }
  CHECK_EQ(linked[3], 2 * (8 + omp_get_num_devices()));
  return passed();
}
