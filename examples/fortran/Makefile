#   offlink run -- make FC=flang-22 OFFLOAD=--offload-arch=sm_80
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
