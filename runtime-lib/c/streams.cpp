// Writing to stdout and stderr, which are the only streams. glibc's headers also turn putchar and vprintf into these.
// Provides: stdout stderr vfprintf fprintf vprintf fputs fputs_unlocked fputc fputc_unlocked putc _IO_putc fwrite
// Provides: fwrite_unlocked fflush __printf_chk __vprintf_chk __fprintf_chk __vfprintf_chk
#include "../base/support.h"

// Nothing is stored in a stream, so its address can be its number.
struct Stream;
constexpr u64 OUTPUT = 1, ERRORS = 2;
extern "C" {
[[gnu::weak]] Stream *stdout = (Stream *)OUTPUT;
[[gnu::weak]] Stream *stderr = (Stream *)ERRORS;
}

INLINE bool is_for_errors(Stream *stream) {
  if (u64(stream) != OUTPUT && u64(stream) != ERRORS) __offlink_stop("device code can write only to stdout and stderr");
  return u64(stream) == ERRORS;
}

FALLBACK int vfprintf(Stream *stream, const char *format, void *list) {
  return __offlink_print(is_for_errors(stream), format, list);
}

FALLBACK int fprintf(Stream *stream, const char *format, ...) { return WITH_LIST(format, vfprintf(stream, format, list)); }

// NVIDIA's driver has it.
#ifdef __AMDGCN__
FALLBACK int vprintf(const char *format, void *list) { return __offlink_print(false, format, list); }
#endif

FALLBACK int fputs(const char *text, Stream *stream) { return print_to(is_for_errors(stream), "%s", text) < 0 ? -1 : 1; }

FALLBACK int fputc(int character, Stream *stream) {
  return print_to(is_for_errors(stream), "%c", character) < 0 ? -1 : u8(character);
}

FALLBACK u64 fwrite(const void *bytes, u64 size, u64 count, Stream *stream) {
  const char *next = opaque((const char *)bytes), *end = next + size * count;
  while (next < end) {
    char piece[128];
    u64 length = 0;
    while (next < end && *next && length + 1 < sizeof piece) piece[length++] = *next++;
    piece[length] = 0;
    if ((length > 0 ? fputs(piece, stream) : fputc(*next++, stream)) < 0) return 0;
  }
  return size > 0 ? count : 0;
}

// The host does the buffering.
FALLBACK int fflush(Stream *) { return 0; }

FALLBACK int putc(int character, Stream *stream) { return fputc(character, stream); }
FALLBACK int _IO_putc(int character, Stream *stream) { return fputc(character, stream); }
FALLBACK int fputc_unlocked(int character, Stream *stream) { return fputc(character, stream); }
FALLBACK int fputs_unlocked(const char *text, Stream *stream) { return fputs(text, stream); }
FALLBACK u64 fwrite_unlocked(const void *bytes, u64 size, u64 count, Stream *to) { return fwrite(bytes, size, count, to); }

// _FORTIFY_SOURCE's forms guard against %n, which no GPU's printf has.
FALLBACK int __vprintf_chk(int, const char *format, void *list) { return __offlink_print(false, format, list); }
FALLBACK int __vfprintf_chk(Stream *stream, int, const char *format, void *list) { return vfprintf(stream, format, list); }
FALLBACK int __printf_chk(int, const char *format, ...) { return WITH_LIST(format, __offlink_print(false, format, list)); }

FALLBACK int __fprintf_chk(Stream *stream, int, const char *format, ...) {
  return WITH_LIST(format, vfprintf(stream, format, list));
}
