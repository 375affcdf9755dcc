#pragma omp declare target
int next_ticket(int step);
int collatz(int n);
int through_frames(int n);
int with_registers(int n);
int which_thread(void);
int first_threads(int value);
#pragma omp end declare target
