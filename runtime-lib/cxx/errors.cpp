// What libstdc++ and libc++ call to throw or to assert. Device code cannot catch, so each ends the kernel.
// Provides: _ZSt*__throw_* _ZNSt3__1*__throw_* _ZSt21__glibcxx_assert_fail* _ZNSt3__122__libcpp_verbose_abort*
// Provides: _ZSt9terminatev __cxa_bad_cast __cxa_bad_typeid __cxa_throw_bad_array_new_length
#include "../c/format.h"

#define ENDS [[gnu::weak, gnu::cold, gnu::noinline, noreturn]] void
#define THROWN(name) "std::" #name " was thrown in device code"

#define PLAIN(name) ENDS __throw_##name() { __offlink_stop(THROWN(name)); }
#define WITH_TEXT(name) ENDS __throw_##name(const char *text) { stop_with(THROWN(name) ": %s", text); }
#define WITH_NUMBER(name) ENDS __throw_##name(int number) { stop_with(THROWN(name) ": error %d", number); }

namespace std {

PLAIN(bad_alloc) PLAIN(bad_array_new_length) PLAIN(bad_cast) PLAIN(bad_typeid) PLAIN(bad_exception)
PLAIN(bad_function_call)
WITH_TEXT(logic_error) WITH_TEXT(domain_error) WITH_TEXT(invalid_argument) WITH_TEXT(length_error) WITH_TEXT(out_of_range)
WITH_TEXT(runtime_error) WITH_TEXT(range_error) WITH_TEXT(overflow_error) WITH_TEXT(underflow_error) WITH_TEXT(ios_failure)
WITH_NUMBER(system_error) WITH_NUMBER(future_error)

ENDS __throw_out_of_range_fmt(const char *format, ...) {
  char text[200];
  WITH_LIST(format, Formatter<false>(text, sizeof text).write(format, list));
  __throw_out_of_range(text);
}

ENDS __glibcxx_assert_fail(const char *file, int line, const char *, const char *condition) {
  __offlink_stop(condition ? condition : "an assertion of libstdc++ failed", file, line);
}

ENDS terminate() { __offlink_stop("std::terminate was called in device code"); }

namespace __1 {

WITH_TEXT(runtime_error)
ENDS __throw_system_error(int number, const char *text) { stop_with(THROWN(system_error) ": %s: error %d", text, number); }

ENDS __libcpp_verbose_abort(const char *format, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, format);
  stop_with_list(format, list);
}

} // namespace __1
} // namespace std

FALLBACK void __cxa_bad_cast() { std::__throw_bad_cast(); }
FALLBACK void __cxa_bad_typeid() { std::__throw_bad_typeid(); }
FALLBACK void __cxa_throw_bad_array_new_length() { std::__throw_bad_array_new_length(); }
