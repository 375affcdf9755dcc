# An ordinary Makefile: nothing in it knows of offlink. docs/guides/openmp.md builds it.
CC = clang
OFFLOAD = -fopenmp-targets=$(shell $(CC) -dumpmachine)
CFLAGS = -O2 -Wall -Werror
OPENMP = -fopenmp $(OFFLOAD)

heat: main.o material.o
	$(CC) $(CFLAGS) $(OPENMP) $(LDFLAGS) $^ -o $@

%.o: %.c heat.h
	$(CC) $(CFLAGS) $(OPENMP) -c $< -o $@

.PHONY: clean
clean:
	rm -f heat *.o
