// compile: device-only
#ifdef __NVPTX__
__asm__(".visible .global .u32 defined_in_assembly = 77;");
#else
__asm__(".pushsection .data\n.globl defined_in_assembly\ndefined_in_assembly: .long 77\n.popsection");
#endif

int add_to_tally(int amount) {
  static int tally;
  return tally += amount;
}
