# HIP with the new driver. docs/guides/hip.md builds it.
CXX = clang++
CXXFLAGS = -O2 -Wall -Werror
GPU = --offload-new-driver -fgpu-rdc --offload-arch=gfx90a

digits: main.o digits.o
	$(CXX) -O2 $(GPU) --hip-link $(LDFLAGS) $^ -o $@

%.o: %.hip
	$(CXX) $(CXXFLAGS) $(GPU) $(ROCM) -c $< -o $@

.PHONY: clean
clean:
	rm -f digits *.o
