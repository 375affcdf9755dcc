"""What clang needs declared to compile kernels without the headers of HIP or CUDA."""


def launch_declarations(function: str = "hipLaunchKernel") -> str:
    return f"""\
struct dim3 {{ unsigned x, y, z; }};
extern "C" int {function}(const void *, dim3, dim3, void **, unsigned long, void *);
"""
