! The area under a curve from 0 to 1, by the midpoint rule.
program area
  use shapes
  implicit none
  integer, parameter :: slices = 1024
  real(8) :: heights(slices)
  integer :: i

  !$omp target teams distribute parallel do map(from: heights)
  do i = 1, slices
    heights(i) = parabola((i - 0.5d0) / slices)
  end do

  print '(a, f6.4)', 'area ', sum(heights) / slices
end program
