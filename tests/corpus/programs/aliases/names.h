#pragma omp declare target
int count_call(int times);
int count_call_alias(int times);
int add_to_balance(int amount);
int add_to_balance_alias(int amount);
#pragma omp end declare target

int use_aliases(void);
