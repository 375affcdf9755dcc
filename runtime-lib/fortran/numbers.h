// The elements of arrays as numbers. Integers of every kind are computed in 64 bits.
#pragma once

#include "../math/floats.h"
#include "descriptor.h"

namespace {

template <class T> struct Complex {
  T x, y;

  Complex(T x = 0, T y = 0) : x(x), y(y) {}
  Complex operator+(Complex other) const { return {x + other.x, y + other.y}; }
  Complex operator*(Complex other) const { return {x * other.x - y * other.y, x * other.y + y * other.x}; }
  bool operator==(const Complex &) const = default;
};

template <class T> constexpr bool IS_COMPLEX = false;
template <class T> constexpr bool IS_COMPLEX<Complex<T>> = true;

// Converts from the array's type, which is not above T in the order integer, real, complex.
template <class T> INLINE T number_at(const Descriptor &array, const u8 *place) {
  if constexpr (IS_COMPLEX<T>) {
    if (array.type == FLOAT_COMPLEX) return T(((float *)place)[0], ((float *)place)[1]);
    if (array.type == DOUBLE_COMPLEX) return T(((double *)place)[0], ((double *)place)[1]);
  }
  if constexpr (!__is_same(T, i64)) {
    if (array.type == FLOAT) return T(*(float *)place);
    if (array.type == DOUBLE) return T(*(double *)place);
  }
  return T(integer_at(place, array.element_bytes));
}

template <class T> INLINE void set_number(u8 *place, u64 bytes, T value) {
  if constexpr (__is_same(T, i64)) set_integer(place, bytes, value);
  else *(T *)place = value;
}

INLINE void require_usual_kind(const Descriptor &array, Source source) {
  Category category = array.category();
  bool is_usual = category == INTEGER || category == LOGICAL ? array.element_bytes <= 8
                  : array.type == FLOAT || array.type == DOUBLE || array.type == FLOAT_COMPLEX || array.type == DOUBLE_COMPLEX;
  source.require(is_usual, "in device code this intrinsic takes only integers, and reals and complex numbers of kinds 4 and 8");
}

// Calls `action` with a zero of the type in which the array is computed.
template <bool TAKES_COMPLEX, class Action> INLINE void with_type_of(const Descriptor &array, Source source, Action action) {
  require_usual_kind(array, source);
  if constexpr (TAKES_COMPLEX) {
    if (array.type == FLOAT_COMPLEX) return action(Complex<float>());
    if (array.type == DOUBLE_COMPLEX) return action(Complex<double>());
  }
  if (array.type == FLOAT) action(float());
  else if (array.type == DOUBLE) action(double());
  else action(i64());
}

// What one result of a reduction is made from: the whole array, or one line of it along a dimension.
struct Line {
  const Descriptor &array, *mask;
  int dimension = -1;
  u64 number = 0;

  // Calls `take(element, position)` for those that the mask admits.
  template <class Take> INLINE void for_each(Take take) const {
    // A vector is a line too, and needs no call to find each element.
    int along = array.rank == 1 ? 0 : dimension;
    u8 *start = along < 0 ? nullptr : array.at(number, along);
    u8 *first_flag = along < 0 || !mask ? nullptr : mask->at(number, along);
    i64 stride = along < 0 ? 0 : array.dimensions[along].stride;
    i64 flag_stride = first_flag && mask->rank > 0 ? mask->dimensions[along].stride : 0;
#pragma nounroll
    for (i64 n = 0, count = along < 0 ? array.count() : array.extent(along); n < count; n++)
      if (!mask || integer_at(along < 0 ? mask->at(n) : first_flag + n * flag_stride, mask->element_bytes))
        take(along < 0 ? array.at(n) : start + n * stride, n);
  }
};

// Makes `result` of what `reduce(line)` gives for each line along a dimension, which is counted from one.
template <class Reduce>
INLINE void reduce_lines(Descriptor &result, i8 type, u64 bytes, Line whole, int dimension, Source source, Reduce reduce) {
  const Descriptor &array = whole.array;
  array.require_dimension(dimension, source);
  result.make_result(array.rank - 1, type, bytes, nullptr, source, [&](int n) { return array.extent(n + (n >= dimension - 1)); });
#pragma nounroll
  for (u64 n = 0, count = result.count(); n < count; n++)
    set_number(result.base + n * bytes, bytes, reduce(Line{array, whole.mask, dimension - 1, n}));
}

} // namespace
