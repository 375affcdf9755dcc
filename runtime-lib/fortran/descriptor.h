// How flang 22 describes an array, a string or an object. It extends the descriptor of ISO_Fortran_binding.h.
#pragma once

#include "../base/support.h"

namespace {

struct DerivedType;

// Where the call is in the user's source.
struct Source {
  const char *file;
  int line;

  INLINE void require(bool condition, const char *complaint) const {
    if (__builtin_expect(!condition, false)) __offlink_fail(complaint, file, line);
  }
};
#define SOURCE const char *file, int line
#define HERE Source{file, line}

// As flang numbers them.
enum Category { INTEGER, UNSIGNED, REAL, COMPLEX, CHARACTER, LOGICAL, DERIVED };
enum Attribute : u8 { PLAIN, POINTER, ALLOCATABLE };
enum TypeCode : i8 {
  INT8 = 7, LEAST8 = 12, HALF = 25, FLOAT = 27, DOUBLE, HALF_COMPLEX = 32, FLOAT_COMPLEX = 34, DOUBLE_COMPLEX,
  BOOL = 39, CHAR, STRUCT = 42, CHAR16, CHAR32, UINT8
};

INLINE i8 type_code(int category, int kind) {
  int step = __builtin_ctz(kind);
  switch (category) {
  case INTEGER: return INT8 + step;
  case UNSIGNED: return UINT8 + step;
  case REAL: return kind < 4 ? HALF + kind - 2 : FLOAT + step - 2;
  case COMPLEX: return kind < 4 ? HALF_COMPLEX + kind - 2 : FLOAT_COMPLEX + step - 2;
  case CHARACTER: return kind == 1 ? CHAR : CHAR16 + step - 1;
  case LOGICAL: return kind == 1 ? BOOL : LEAST8 + step;
  default: return STRUCT;
  }
}

// Kind 3 is bfloat16.
INLINE u64 bytes_of_kind(int category, int kind) { return (kind == 3 ? 2 : kind) * (category == COMPLEX ? 2 : 1); }

// Also reads logicals, and the codes of characters.
INLINE i64 integer_at(const u8 *place, u64 bytes) {
  return bytes == 4 ? *(i32 *)place : bytes == 1 ? *(i8 *)place : bytes == 2 ? *(i16 *)place : *(i64 *)place;
}

INLINE void set_integer(u8 *place, u64 bytes, i64 value) {
  if (bytes == 4) *(i32 *)place = value;
  else if (bytes == 1) *(i8 *)place = value;
  else if (bytes == 2) *(i16 *)place = value;
  else *(i64 *)place = value;
  if (bytes == 16) ((i64 *)place)[1] = value >> 63;
}

template <class Word> INLINE void move_words(Word *to, const Word *from, u64 count) {
  if (to <= from)
    for (u64 n = 0; n < count; n++) to[n] = from[n];
  else
    while (count-- > 0) to[count] = from[count];
}

// As memmove, which NVIDIA's back end would do byte by byte.
INLINE void move(void *to, const void *from, u64 bytes) {
#ifdef __NVPTX__
  u64 low_bits = u64(to) | u64(from) | bytes;
  if (low_bits % 8 == 0) return move_words((u64 *)to, (const u64 *)from, bytes / 8);
  if (low_bits % 4 == 0) return move_words((u32 *)to, (const u32 *)from, bytes / 4);
#endif
  __builtin_memmove(to, from, bytes);
}

INLINE u8 *new_block(u64 bytes, Source source) {
  u8 *block = (u8 *)malloc(max(bytes, 1ul));
  source.require(block, HEAP_IS_FULL);
  return block;
}

struct Dimension {
  i64 lower, extent, stride;
};

struct Descriptor {
  u8 *base;
  u64 element_bytes;
  i32 version;
  u8 rank;
  i8 type;
  Attribute attribute;
  // The lowest bit says that a derived type, and a spare word, follow the last dimension.
  u8 extra;
  Dimension dimensions[];

  INLINE bool has_addendum() const { return extra & 1; }
  INLINE u64 own_bytes() const { return sizeof *this + rank * sizeof(Dimension) + (has_addendum() ? 16 : 0); }
  INLINE const DerivedType *derived() const {
    return has_addendum() && type == STRUCT ? *(const DerivedType **)&dimensions[rank] : nullptr;
  }

  INLINE Category category() const {
    if (type >= UINT8) return UNSIGNED;
    if (type == CHAR || type >= CHAR16) return CHARACTER;
    if (type > CHAR || type < 0) return DERIVED;
    if (type == BOOL || (type >= LEAST8 && type < LEAST8 + 4)) return LOGICAL;
    return type >= HALF_COMPLEX ? COMPLEX : type >= HALF ? REAL : INTEGER;
  }
  INLINE u64 character_bytes() const { return type == CHAR16 ? 2 : type == CHAR32 ? 4 : 1; }

  INLINE i64 extent(int dimension) const { return dimensions[dimension].extent; }
  // As LBOUND has it.
  INLINE i64 lower(int dimension) const { return extent(dimension) == 0 ? 1 : dimensions[dimension].lower; }

  // `dimension` is counted from one, as in a DIM= argument.
  INLINE void require_dimension(int dimension, Source source) const {
    source.require(dimension >= 1 && dimension <= rank, "DIM= is not a dimension of the array");
  }

  i64 count() const {
    i64 count = 1;
#pragma nounroll
    for (int n = 0; n < rank; n++) count *= max(extent(n), 0l);
    return count;
  }

  bool is_contiguous(int leading_dimensions) const {
    i64 bytes = element_bytes;
    bool has_gaps = false;
#pragma nounroll
    for (int n = 0; n < min(leading_dimensions, int(rank)); bytes *= extent(n++))
      has_gaps |= extent(n) != 1 && dimensions[n].stride != bytes;
    return !has_gaps || bytes == 0;
  }

  bool has_shape_of(const Descriptor &other) const {
#pragma nounroll
    for (int n = 0; n < rank; n++)
      if (extent(n) != other.extent(n)) return false;
    return true;
  }

  // The element with that number in Fortran's order, counted as if dimension `skipped` were not there. A scalar gives
  // itself for any number.
  [[gnu::noinline]] u8 *at(u64 number, int skipped = -1) const {
    u8 *place = base;
#pragma nounroll
    for (int n = 0; n < rank && number > 0; n++) {
      if (n == skipped) continue;
      u64 rounds = number < u64(extent(n)) ? 0 : number / extent(n);
      place += (number - rounds * extent(n)) * dimensions[n].stride;
      number = rounds;
    }
    return place;
  }

  INLINE i64 integer(u64 number) const { return integer_at(at(number), element_bytes); }

  // The rank must be final, since the derived type follows the dimensions.
  INLINE void set_type(i8 code, u64 bytes, const DerivedType *derived = nullptr) {
    type = code, element_bytes = bytes;
    if (has_addendum()) *(const DerivedType **)&dimensions[rank] = derived;
  }
  INLINE void take_type(const Descriptor &other) { set_type(other.type, other.element_bytes, other.derived()); }
  INLINE void set_extent(int dimension, i64 extent, i64 lower = 1) {
    dimensions[dimension] = {extent > 0 ? lower : 1, max(extent, 0l), 0};
  }

  void take_bounds(const Descriptor &other) {
#pragma nounroll
    for (int n = 0; n < rank; n++) set_extent(n, other.extent(n), other.dimensions[n].lower);
  }

  // Sets the descriptor up, with no memory and no elements.
  void start(Attribute kind, int new_rank, bool with_addendum) {
    base = nullptr, version = 20240719, rank = new_rank, attribute = kind, extra = with_addendum;
#pragma nounroll
    for (int n = 0; n < rank; n++) set_extent(n, 0);
  }

  // Sets the strides for elements that lie side by side, and returns their size.
  u64 pack() {
    u64 bytes = element_bytes;
#pragma nounroll
    for (int n = 0; n < rank; bytes *= extent(n++)) dimensions[n].stride = bytes;
    return bytes;
  }

  INLINE void allocate(Source source) { base = new_block(pack(), source); }

  // Allocates an intrinsic's result, whose caller frees it. `extent_of` gives its shape.
  template <class Extent>
  INLINE void make_result(int new_rank, i8 code, u64 bytes, const DerivedType *derived, Source source, Extent extent_of) {
    start(ALLOCATABLE, new_rank, has_addendum());
    set_type(code, bytes, derived);
#pragma nounroll
    for (int n = 0; n < rank; n++) set_extent(n, extent_of(n));
    allocate(source);
  }

  template <class Extent> INLINE void make_like(const Descriptor &other, int new_rank, Source source, Extent extent_of) {
    make_result(new_rank, other.type, other.element_bytes, other.derived(), source, extent_of);
  }
};

// Fills with blanks, which are `width` bytes each.
INLINE void blank(u8 *to, u64 bytes, u64 width) {
#pragma nounroll
  for (u64 n = 0; n < bytes; n++) to[n] = n & (width - 1) ? 0 : ' ';
}

// Copies elements that do not overlap, without their allocatable components. Strings are cut or padded.
OUT_OF_LINE void copy_elements(const Descriptor &to, const Descriptor &from) {
  u64 count = to.count(), bytes = min(to.element_bytes, from.element_bytes);
  if (to.element_bytes == from.element_bytes && from.rank > 0 && to.is_contiguous(to.rank) && from.is_contiguous(from.rank))
    bytes *= count, count = count > 0;
  for (u64 n = 0; n < count; n++) {
    u8 *place = to.at(n);
    move(place, from.at(n), bytes);
    if (to.element_bytes > bytes && to.category() == CHARACTER)
      blank(place + bytes, to.element_bytes - bytes, to.character_bytes());
  }
}

// A copy of the descriptor alone, on the heap: room for any rank would take much stack.
OUT_OF_LINE Descriptor &duplicate(const Descriptor &original, Source source) {
  u8 *copy = new_block(original.own_bytes(), source);
  move(copy, &original, original.own_bytes());
  return *(Descriptor *)copy;
}

} // namespace
