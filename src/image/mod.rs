//! Reads linked device images: their kernels, and what each needs of the GPU.
