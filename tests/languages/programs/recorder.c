// Stands in for the CUDA and HIP runtimes: prints each registration call, and saves the container as `registered`.
// Link with -rdynamic, so that addresses have names.
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct descriptor {
  uint32_t magic, version;
  const char *container;
  void *unused;
};

static const char *named(void *address) {
  Dl_info info;
  return dladdr(address, &info) && info.dli_saddr == address ? info.dli_sname : "(local)";
}

static uint64_t field(const char *at, size_t size) {
  uint64_t value = 0;
  memcpy(&value, at, size);
  return value;
}

static uint64_t size_of(const char *container) {
  if (field(container, 4) == 0xBA55ED50) return 16 + field(container + 8, 8);
  if (memcmp(container, "CCOB", 4) == 0) return field(container + 8, container[4] == 2 ? 4 : 8);
  const char *entry = container + 32;
  for (uint64_t left = field(container + 24, 8); left > 1; left--) entry += 24 + field(entry + 16, 8);
  return field(entry, 8) + field(entry + 8, 8);
}

static void *record_container(const char *runtime, struct descriptor *descriptor) {
  printf("%s container magic=%x version=%u\n", runtime, descriptor->magic, descriptor->version);
  FILE *file = fopen("registered", "wb");
  fwrite(descriptor->container, 1, size_of(descriptor->container), file);
  fclose(file);
  return (void *)runtime;
}

// A handle is the name of the runtime that gave it out.
#define RUNTIME(name)                                                                                                  \
  void *__##name##RegisterFatBinary(struct descriptor *descriptor) { return record_container(#name, descriptor); }     \
  void __##name##RegisterFatBinaryEnd(char *handle) { printf("%s end\n", handle); }                                    \
  void __##name##UnregisterFatBinary(char *handle) { printf("%s unregister\n", handle); }                              \
  void __##name##RegisterFunction(char *handle, void *host, char *first, char *symbol, int limit, void *a, void *b,    \
                                  void *c, void *d, void *e) {                                                         \
    assert(first == symbol && limit == -1 && !a && !b && !c && !d && !e);                                              \
    printf("%s kernel %s host=%s\n", handle, symbol, named(host));                                                     \
  }                                                                                                                    \
  void __##name##RegisterVar(char *handle, void *host, char *first, char *symbol, int is_extern, size_t size,          \
                             int is_constant, int is_global) {                                                         \
    assert(first == symbol && !is_extern && !is_global);                                                               \
    printf("%s variable %s host=%s size=%zu constant=%d\n", handle, symbol, named(host), size, is_constant);           \
  }                                                                                                                    \
  void __##name##RegisterManagedVar(char *handle, void *pointer, void *value, char *symbol, size_t size, int align) {  \
    printf("%s managed %s host=%s value=%s size=%zu align=%d\n", handle, symbol, named(pointer), named(value), size,   \
           align);                                                                                                     \
  }                                                                                                                    \
  void __##name##RegisterSurface(char *handle, void *host, char *first, char *symbol, int type, int is_extern) {       \
    assert(first == symbol && !is_extern);                                                                             \
    printf("%s surface %s host=%s type=%d\n", handle, symbol, named(host), type);                                      \
  }                                                                                                                    \
  void __##name##RegisterTexture(char *handle, void *host, char *first, char *symbol, int type, int is_normalized,     \
                                 int is_extern) {                                                                      \
    assert(first == symbol && !is_extern);                                                                             \
    printf("%s texture %s host=%s type=%d normalized=%d\n", handle, symbol, named(host), type, is_normalized);         \
  }                                                                                                                    \
  void __##name##PopCallConfiguration(void) {}                                                                         \
  void name##LaunchKernel(void) {}

RUNTIME(cuda)
RUNTIME(hip)
