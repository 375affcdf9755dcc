#pragma omp declare target
int widen_to(int point);
#pragma omp end declare target

int cube(int x);
