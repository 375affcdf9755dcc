long sum_of_row_sums(const int *values, int rows, int columns) {
  long sum = 0;
#pragma omp target teams distribute num_teams(3) reduction(+: sum) map(to: values[0:rows * columns])
  for (int row = 0; row < rows; row++) {
    long row_sum = 0;
#pragma omp parallel for reduction(+: row_sum)
    for (int column = 0; column < columns; column++) row_sum += values[row * columns + column];
    sum += row_sum;
  }
  return sum;
}
