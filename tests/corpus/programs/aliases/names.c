// compile: device-only
__attribute__((noinline)) int count_call(int times) {
  static int calls;
  return calls += times;
}
int count_call_alias(int times) __attribute__((alias("count_call")));

int balance = 1;
#if defined(__NVPTX__) || defined(__AMDGCN__)
// LLVM 19 cannot give a GPU variable an alias.
#define balance_alias balance
#else
extern int balance_alias __attribute__((alias("balance")));
#endif

int add_to_balance(int amount) { return balance += amount; }
int add_to_balance_alias(int amount) { return balance_alias += amount; }
