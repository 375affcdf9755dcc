// Kernels that each need one resource, for either vendor and without a runtime.
#ifdef __NVPTX__
#define KERNEL __attribute__((nvptx_kernel))
#else
#define KERNEL __attribute__((amdgpu_kernel, amdgpu_flat_work_group_size(256, 256), visibility("protected")))
#endif

#define HOLD(count)                                                                                                    \
  KERNEL void hold_##count(volatile int *p) {                                                                          \
    int held[count];                                                                                                   \
    _Pragma("unroll") for (int i = 0; i < count; i++) held[i] = p[i];                                                  \
    _Pragma("unroll") for (int i = 0; i < count; i++) p[i] = held[count - 1 - i];                                      \
  }

HOLD(1)
HOLD(45)
HOLD(100)
#ifdef SPILL
HOLD(280)
#endif

static volatile int tile[5000] __attribute__((address_space(3), loader_uninitialized));

KERNEL void shared(int *p) {
  tile[p[0]] = 1;
  p[0] = tile[p[1]];
}

__attribute__((noinline)) static int leaf(int n) {
  volatile int cells[90];
  cells[n & 63] = n;
  return cells[1];
}

KERNEL void stack(int *p) { p[0] = leaf(p[1]); }

__attribute__((noinline)) static int branch(volatile int *p, int n) {
  return n < 2 ? leaf(*p) : branch(p + 1, n - 1) * branch(p, n - 2) + *p;
}

KERNEL void recursive(int *p) { p[0] = branch(p, p[1]); }
