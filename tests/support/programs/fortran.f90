! Prints the same on the host, with flang's own runtime, and then on the device. Sums are of numbers that add exactly.
module checks
  implicit none
  type :: leaf
    integer :: k = 7
    real(8), allocatable :: v(:)
  end type
  type, extends(leaf) :: branch
    type(leaf) :: two(2)
    type(leaf), allocatable :: more(:)
    real, pointer :: p(:) => null()
  end type
  type :: box
    class(leaf), allocatable :: held
  end type
contains
  subroutine numbers(x, y)
    !$omp declare target
    real(8) :: x
    real :: y
    print *, x, y, exponent(x), fraction(x), spacing(x), rrspacing(y), set_exponent(y, 3), spacing(y)
    print *, mod(x, 0.75d0) + 0, modulo(x, -0.75d0) + 0, modulo(y, 2.0) + 0, mod(y, -2.0) + 0
  end

  subroutine arrays(a, m, c, z, n)
    !$omp declare target
    real(8) :: a(:), m(:, :)
    integer :: c(:, :), n
    complex :: z(:)
    print *, sum(a), sum(m, m > 0), product(a), maxval(m), minval(a), maxval(a(:n - 2)), minval(c(:0, :)), sum(z), product(z)
    print *, sum(c, n), maxval(m, 1, m < 3), product(c, 1), iall(c), iany(c, 1), iparity(c), real(norm2(a)), real(norm2(m, n))
    print *, count(c > 2), count(c > 2, 1), any(c > 5, n), all(c > 0), parity(c > 1), dot_product(a, c(1, :)), dot_product(z, z)
    print *, maxloc(m), minloc(c, back=.true.), maxloc(c, n), minloc(a, mask=a > 9), findloc(c, 3), findloc(m, 2d0, 1, kind=8)
    print *, matmul(m, a), matmul(c(:, 1), m), matmul(transpose(c), c), matmul(c > 2, transpose(c) > 3), matmul(c, z)
    print *, cshift(a, -n), cshift(c, c(:, 1), 2), eoshift(a, n), eoshift(c, -1, c(1, :), 1), spread(a, 1, n), spread(n, 1, 3)
    print *, reshape(c, [n, n, n], [-1], [2, 3, 1]), pack(c, c > 2), pack(a, a > 0, [a, a]), unpack(c(1, :), c > 3, -c)
    print *, transfer(a(1), c(:, 1)), transfer(c, 1_8), [a, (1d0 * n, n = 1, 3), m], size(m, n), is_contiguous(a)
  end

  subroutine packed(a, n)
    !$omp declare target
    integer :: n
    real(8) :: a(n)
    a(n) = -a(1)
  end

  subroutine assignments(a, n)
    !$omp declare target
    real(8) :: a(:)
    integer :: n, status, i, j, order(3)
    real(8), allocatable :: q(:), r(:)
    real(8), pointer :: p(:), grid(:, :)
    q = a; allocate(r(-1:n)); r = 4; r(0:1) = q(2:3); q = r
    print *, q, lbound(q)
    q(0:) = q(:1); q = q(n:-1:-2); a(3:1:-1) = a; call packed(a, 3); call move_alloc(q, r)
    print *, r, a, allocated(q)
    allocate(q, source=a); allocate(p(2 * n)); p = 1; p(2) = 5; grid(0:1, 1:2) => p
    print *, q, grid(1, :), associated(p, grid(:, 1)), associated(p, p)
    deallocate(p); deallocate(p, stat=status); order = [3, 1, 2]
    forall (i = 1:3) q(order(i)) = q(i) + i
    forall (i = 1:n) q(i:n) = q(1:n - i + 1) * 2
    print *, q, status /= 0
    q = [((1d0 * j, j = 1, i), i = 3, n)]; print *, size(q)
  end

  subroutine objects(n)
    !$omp declare target
    integer :: n
    type(branch) :: d, e
    class(leaf), allocatable :: o, p
    type(box) :: f, g
    allocate(f%held); f%held%k = n; g = f; f%held%k = 0; print *, g%held%k; g = f
    allocate(d%more(n), d%v(n)); d%v = 1; d%more(2)%v = [2d0, 3d0, 4d0]; d%two(2)%v = d%v * 5
    e = d; d%more(2)%v = 0; d%two(2)%v = 0; e%more = [e%more(2), e%more]
    print *, e%v, e%more%k, e%more(3)%v, e%more(1)%v, e%two(2)%v, allocated(e%two(1)%v), associated(e%p)
    allocate(o, source=e); p = o; allocate(leaf :: o, stat=n); deallocate(o); allocate(leaf :: o)
    print *, n /= 0, o%k, same_type_as(o, p), extends_type_of(p, o), extends_type_of(o, p)
    select type (p)
    class is (branch)
      print *, p%more(3)%v
    end select
  end

  subroutine strings(t, n)
    !$omp declare target
    character(*) :: t
    integer :: n
    character(:), allocatable :: u
    character(4) :: fixed(2)
    u = trim(t); print *, u, '|', adjustl(t), '|', adjustr(t); fixed = t(3:4); u = repeat(u, 9 * n)
    print *, u, fixed, index(t, 'a'), index(t, 'a', .true.), index(t, ''), scan(t, 'xb'), verify(t, ' a'), len_trim(t), t < ' b', ''
    print *, int(n, 1), -huge(1_8), ishft(int(n, 16), 100), [(cmplx(1. / 3, n / 7.), n = 1, 7)], (0.1d0, 1d15)
    print *
  end

  subroutine all_checks(two)
    !$omp declare target
    integer :: two, n, c(2, 3)
    real(8) :: a(6), m(2, 3), x(11)
    complex :: z(3)
    x = [0d0, -2.5d0, 0.09d0, 123456d0, 1234567d0, 1d14, 1d-310, huge(1d0), 2d0**(-126), 1d0 / 3, 1d22]
    do n = 1, size(x)
      call numbers(x(n), real(x(n)))
    end do
    x(1) = x(8) * two; call numbers(x(1), real(x(1) * x(4) * 0))
    a = [1.5d0, 0d0, -2d0, 0d0, 4d0, 0d0]; c = reshape([1, 3, 6, 3, 5, 1], [2, 3]); m = c - 1; z = [(1, 2), (0, -1), (3, 1)]
    n = two; call arrays(a(::2), m, c, z, n)
    n = two; call assignments(a(::2), n); call strings('  a ba ', n)
    n = two; call objects(n)
  end
end

program compare
  use checks
  integer :: two
  two = command_argument_count() + 2
  call all_checks(two)
  print *, 'on the device'
  flush(6)
  !$omp target
  call all_checks(two)
  !$omp end target
end
