enum { CELLS = 4096 };

#pragma omp declare target
extern double conductivity;
double next_temperature(double left, double own, double right);
#pragma omp end declare target
