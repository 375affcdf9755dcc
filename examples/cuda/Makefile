#   offlink run -- make CXX=clang++-22 CUDA=/usr/local/cuda
CXX = clang++
CUDA = /usr/local/cuda
CXXFLAGS = -O2 -Wall -Werror -Wno-unknown-cuda-version
GPU = --offload-new-driver -fgpu-rdc -foffload-lto --offload-arch=sm_80 --cuda-path=$(CUDA)
CUDART = -L$(CUDA)/lib64 -L$(CUDA)/lib -lcudart_static -ldl -lrt -lpthread

collatz: main.o collatz.o
	$(CXX) -O2 --offload-link -Wl,--cuda-path=$(CUDA) $(LDFLAGS) $^ $(CUDART) -o $@

%.o: %.cu
	$(CXX) $(CXXFLAGS) $(GPU) -c $< -o $@

.PHONY: clean
clean:
	rm -f collatz *.o
