// How AMD code prints: libomptarget formats and writes for it, over the mailboxes of LLVM's GPU C library.
// offlink defines PRINTS for programs that print or assert, since libomptarget keeps a thread busy for these.
#pragma once

#include "basics.h"
#ifdef PRINTS
#include "abi.h"
#endif

#ifdef __AMDGCN__
namespace host {

// The packed kinds align arguments to 4 bytes, as a va_list does. The others align them as a struct does.
enum Kind : u32 { NOTHING = 0, TO_STDOUT = 21, TO_STDERR = 22, TO_STDOUT_PACKED = 24, TO_STDERR_PACKED = 25 };

#ifndef PRINTS
INLINE int print(Kind, const char *, const void *) { return -1; }
#else

struct Request {
  u64 lanes;
  u32 kind;
};

using Message = volatile u64[8];

// Each port has two flags, a request, and a message for each lane. While the flags are equal, the port is the GPU's.
struct Ports {
  u32 count;
  u32 *hosts_flags, *own_flags;
  volatile Request *requests;
  Message *messages;
  u32 taken[4096 / 32];
};

// libomptarget finds it by name, and fills it in.
#define FOR_THE_HOST [[gnu::weak, gnu::used, gnu::visibility("protected")]]
#if __clang_major__ < 20
constexpr u32 LIBRARY = 0;
// If this pointed to the start of a variable, OpenMPOpt would delete both from a part that does not print.
static struct {
  u64 offset;
  Ports ports;
} own;
FOR_THE_HOST Ports *ports_address __asm__("__llvm_libc_rpc_client") = &own.ports;
INLINE Ports &ports() { return *ports_address; }
#else
constexpr u32 LIBRARY = 'c' << 24;
FOR_THE_HOST Ports own_ports __asm__("__llvm_rpc_client");
INLINE Ports &ports() { return own_ports; }
#endif

// One lane's use of the first port, in which it poses as lane 0. One thread of the host answers, so more ports would
// gain nothing.
class Conversation {
public:
  INLINE Conversation() {
    while (gpu::fetch_or(ports().taken, 1u) & 1) gpu::pause();
    gpu::fence_system();
    flag = __atomic_load_n(ports().own_flags, __ATOMIC_RELAXED);
  }

  INLINE ~Conversation() {
    gpu::fence_system();
    gpu::fetch_and(ports().taken, ~1u);
  }

  // libomptarget listens only to the image that it loaded last. Other images can tell only by getting no answer.
  INLINE bool is_heard() {
    if (!has_answer()) return false;
    begin(NOTHING);
    hand_over();
    u64 end = __builtin_readsteadycounter() + PATIENCE_SECONDS * __omp_rtl_device_environment.ticks_per_second;
    while (!has_answer() && __builtin_readsteadycounter() < end) gpu::pause();
    return has_answer();
  }

  // The host answers the format with the size of the arguments, and those with each string that it wants to see.
  INLINE int print(Kind kind, const char *format, const void *arguments) {
    begin(kind);
    send(format);
    send(arguments, message()[0]);
    while (u64 wanted = message()[1]) send((const char *)wanted);
    return message()[0];
  }

private:
  static constexpr u64 PATIENCE_SECONDS = 5;
  u32 flag;

  INLINE Message &message() { return *ports().messages; }
  INLINE bool has_answer() { return __atomic_load_n(ports().hosts_flags, __ATOMIC_RELAXED) == flag; }

  INLINE void begin(Kind kind) {
    gpu::fence_system();
    ports().requests->lanes = 1;
    ports().requests->kind = LIBRARY | kind;
  }

  INLINE void hand_over() {
    gpu::fence_system();
    __atomic_store_n(ports().own_flags, flag ^= 1, __ATOMIC_RELAXED);
  }

  INLINE void exchange() {
    hand_over();
    while (!has_answer()) gpu::pause();
    gpu::fence_system();
  }

  // Sends the size and then the bytes, in as many messages as that takes. An answer is then in `message`.
  INLINE void send(const void *bytes, u64 size) {
    message()[0] = size;
    u64 place = sizeof size;
#pragma nounroll
    for (u64 sent = 0;; sent++) {
      if (place == sizeof(Message) || sent == size) exchange(), place = 0;
      if (sent == size) return;
      ((volatile u8 *)message())[place++] = ((const u8 *)bytes)[sent];
    }
  }

  INLINE void send(const char *text) {
    u64 length = 0;
    while (text[length]) length++;
    send(text, length + 1);
  }
};

[[gnu::noinline, gnu::cold]] static int print(Kind kind, const char *format, const void *arguments) {
  int result = -1;
  if (ports().count == 0) return result;
  for (u64 lanes = gpu::active_lanes(); lanes; lanes = gpu::end_turn(lanes)) {
    if (!gpu::has_turn(lanes)) continue;
    Conversation host;
    if (host.is_heard()) result = host.print(kind, format, arguments);
  }
  return result;
}

#endif
} // namespace host

namespace gpu {

INLINE int print(const char *format, void *arguments) { return host::print(host::TO_STDOUT, format, arguments); }
INLINE int print_list(const char *format, void *list) { return host::print(host::TO_STDOUT_PACKED, format, list); }

INLINE void report_assertion(const char *condition, const char *file, u32 line, const char *function) {
  struct {
    const char *file;
    u32 line;
    const char *function;
    u32 block, thread;
    const char *condition;
  } arguments = {file, line, function, block_id(), thread_id(), condition};
  host::print(host::TO_STDERR, "%s:%u: %s: block %u, thread %u: Assertion `%s' failed.\n", &arguments);
}

} // namespace gpu
#endif
