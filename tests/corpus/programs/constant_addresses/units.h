struct unit {
  int exponent;
};

#pragma omp declare target
extern const struct unit *chosen;
const struct unit *unit(int which);
const int *first_prime_above(int bound);
const char *alphabet(void);
#pragma omp end declare target

int chosen_unit(void);
long unit_address(int which);
int primes_before(long address);
int letters_before(long address);
