! flang's loops, and its reductions over threads and teams.
program loops
  implicit none
  integer, parameter :: shapes(2, 3) = reshape([1, 77, 33, 33, 1100, 3], [2, 3])
  integer :: i, j, n, teams, limit, total, grid(40, 10)
  real(8) :: largest

  do n = 1, 3
    teams = shapes(1, n)
    limit = shapes(2, n)
    total = 0
    largest = 0
    !$omp target teams distribute parallel do num_teams(teams) thread_limit(limit) &
    !$omp reduction(+:total) reduction(max:largest)
    do i = 1, 4000
      total = total + i
      largest = max(largest, dble(mod(i, 3001)))
    end do
    if (total /= 8002000 .or. largest /= 3000) error stop 1

    !$omp target teams distribute num_teams(teams) reduction(+:total)
    do i = 1, 100
      total = total + i
    end do
    if (total /= 8007050) error stop 2
  end do

  grid = 0
  !$omp target teams distribute map(tofrom: grid)
  do j = 1, 10
    !$omp parallel do
    do i = 1, 40
      grid(i, j) = grid(i, j) + i * j
    end do
  end do
  !$omp target map(tofrom: grid)
  grid(1, 1) = grid(1, 1) + 1000
  !$omp parallel do
  do i = 1, 40
    grid(i, 2) = grid(i, 2) + 1
  end do
  !$omp end target
  if (sum(grid) /= 820 * 55 + 1040) error stop 3
  print '(a)', 'passed'
end program
