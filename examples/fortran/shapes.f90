! Device code that the kernel of area.f90 calls.
module shapes
  implicit none
contains
  pure real(8) function parabola(x)
    !$omp declare target
    real(8), value :: x
    parabola = 3 * x * x
  end function
end module
