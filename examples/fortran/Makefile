# An ordinary Makefile: nothing in it knows of offlink. docs/guides/fortran.md builds it.
FC = flang
OFFLOAD = --offload-arch=gfx90a
FFLAGS = -O2 -Werror
OPENMP = -fopenmp $(OFFLOAD)

area: area.o shapes.o
	$(FC) $(FFLAGS) $(OPENMP) $(LDFLAGS) $^ -o $@

area.o: shapes.o

%.o: %.f90
	$(FC) $(FFLAGS) $(OPENMP) -c $< -o $@

.PHONY: clean
clean:
	rm -f area *.o *.mod
