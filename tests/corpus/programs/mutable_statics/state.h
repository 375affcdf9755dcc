#pragma omp declare target
void set_total(int value);
int get_total(void);
int raise_level(int by);
int next_ticket(void);
int *mode(void);
int *side(int which);
#pragma omp end declare target

int read_total(void);
int advance(int which);
