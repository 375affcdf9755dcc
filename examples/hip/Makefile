#   offlink run -- make CXX=clang++-22 ROCM=--rocm-path=/opt/rocm
# Debian's ROCm (libamdhip64-dev and rocm-device-libs) is older than its clang 22, and needs instead:
#   ROCM='--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode -mcode-object-version=5 -D__AMDGCN_WAVEFRONT_SIZE=64'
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
