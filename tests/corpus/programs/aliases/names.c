// compile: device-only
#include "names.h"

__attribute__((noinline)) int count_call(int times) {
  static int calls;
  return calls += times;
}
int count_call_alias(int times) __attribute__((alias("count_call")));

int balance = 1;
#ifndef balance_alias
extern int balance_alias __attribute__((alias("balance")));
#endif

int add_to_balance(int amount) { return balance += amount; }
