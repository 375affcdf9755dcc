// LLVM 19 cannot give a GPU variable an alias.
#if defined(__NVPTX__) || defined(__AMDGCN__)
#define balance_alias balance
#endif

#pragma omp declare target
int count_call(int times);
int count_call_alias(int times);
int add_to_balance(int amount);
extern __attribute__((visibility("hidden"))) int balance_alias;
#pragma omp end declare target

int use_aliases(void);
