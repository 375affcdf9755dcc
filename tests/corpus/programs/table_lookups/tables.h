#pragma omp declare target
extern const int squares[4];
int prime(int which);
int fetch(const int *entry);
int letter(int is_second);
unsigned hash_format(const char *text);
#pragma omp end declare target
