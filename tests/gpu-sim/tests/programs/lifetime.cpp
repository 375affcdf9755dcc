// Constructors, the heap, virtual calls and printf. With an argument, a kernel reads through a host pointer.
#include <cstdio>

#pragma omp declare target
struct Shape {
  virtual int corners() const = 0;
};
struct Square : Shape {
  int corners() const override { return 4; }
};
struct Global {
  Shape *shape = new Square;
  ~Global() {
#ifdef __NVPTX__
    printf("destroyed\n");
#endif
  }
} global, another; // LLVM 19 skips the destructor of an image that has only one.
#pragma omp end declare target

int main(int argc, char **argv) {
  puts("before");
#pragma omp target
  printf("%d|%-4s|%.2s|%+06.1f|%hhd|%#lx|%*c|%%\n", global.shape->corners(), "ab", "xyz", 2.25, 255, 1L << 40, 3, 'c');
  puts("after");
  if (argc > 1) {
    char *unmapped = argv[1];
#pragma omp target is_device_ptr(unmapped)
    printf("%c\n", *unmapped);
  }
  return 3;
}
