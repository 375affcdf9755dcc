#pragma omp declare target
extern int total;
int weight(int index);
#pragma omp end declare target
