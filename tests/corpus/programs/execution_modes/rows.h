enum { ROWS = 3, COLUMNS = 70 };

#pragma omp declare target
void add_to_row(int *row, int amount);
void double_row(int *row);
int team_size_outside_parallel(void);
#pragma omp end declare target
