// The intrinsics that rearrange elements of any type.
// Provides: _FortranAReshape _FortranATranspose _FortranASpread _FortranACshift* _FortranAEoshift* _FortranAPack
// Provides: _FortranAUnpack _FortranATransfer*
#include "components.h"

namespace {

// `origin_of(n)` is called for each element in turn. Where it gives null, the element is zero or blank.
template <class Origin> INLINE void gather(const Descriptor &result, Source source, Origin origin_of) {
  u64 bytes = result.element_bytes;
#pragma nounroll
  for (i64 n = 0, count = result.count(); n < count; n++) {
    u8 *place = result.base + n * bytes;
    if (const u8 *origin = origin_of(n)) move(place, origin, bytes);
    else if (result.category() == CHARACTER) blank(place, bytes, result.character_bytes());
    else __builtin_memset(place, 0, bytes);
  }
  visit_all(DEEPEN, result, source);
}

// Splits an element's number into its subscript in one dimension, and its number among the other dimensions.
struct Cut {
  i64 subscript, line;

  Cut(const Descriptor &packed, int dimension, i64 number) {
    i64 before = 1, extent = packed.extent(dimension);
#pragma nounroll
    for (int n = 0; n < dimension; n++) before *= packed.extent(n);
    subscript = number / before % extent;
    line = number % before + number / (before * extent) * before;
  }
};

// `amounts` and `boundary` may be null.
OUT_OF_LINE void shift(Descriptor &result, const Descriptor &array, const Descriptor *amounts, i64 amount, bool is_circular,
                       const Descriptor *boundary, int dimension, Source source) {
  array.require_dimension(dimension + 1, source);
  result.make_like(array, array.rank, source, [&](int n) { return array.extent(n); });
  gather(result, source, [&](i64 n) -> const u8 * {
    Cut cut(result, dimension, n);
    i64 extent = array.extent(dimension), steps = amounts ? amounts->integer(cut.line) : amount;
    i64 from = is_circular ? (cut.subscript + steps % extent + extent) % extent : cut.subscript + min(steps, extent);
    if (from < 0 || from >= extent) return boundary ? boundary->at(cut.line) : nullptr;
    return array.at(cut.line, dimension) + from * array.dimensions[dimension].stride;
  });
}

} // namespace

#define UNARY Descriptor &result, const Descriptor &array

FALLBACK void _FortranACshift(UNARY, const Descriptor &amounts, int dimension, SOURCE) {
  shift(result, array, &amounts, 0, true, nullptr, dimension - 1, HERE);
}

FALLBACK void _FortranACshiftVector(UNARY, i64 amount, SOURCE) { shift(result, array, nullptr, amount, true, nullptr, 0, HERE); }

FALLBACK void _FortranAEoshift(UNARY, const Descriptor &amounts, const Descriptor *boundary, int dimension, SOURCE) {
  shift(result, array, &amounts, 0, false, boundary, dimension - 1, HERE);
}

FALLBACK void _FortranAEoshiftVector(UNARY, i64 amount, const Descriptor *boundary, SOURCE) {
  shift(result, array, nullptr, amount, false, boundary, 0, HERE);
}

FALLBACK void _FortranATranspose(UNARY, SOURCE) {
  result.make_like(array, 2, HERE, [&](int n) { return array.extent(1 - n); });
  gather(result, HERE, [&](i64 n) { return array.at(n % array.extent(1) * array.extent(0) + n / array.extent(1)); });
}

FALLBACK void _FortranASpread(UNARY, int dimension, i64 copies, SOURCE) {
  HERE.require(--dimension >= 0 && dimension <= array.rank, "DIM= is not a dimension of the result");
  result.make_like(array, array.rank + 1, HERE, [&](int n) { return n == dimension ? copies : array.extent(n - (n > dimension)); });
  gather(result, HERE, [&](i64 n) { return array.at(Cut(result, dimension, n).line); });
}

FALLBACK void _FortranAReshape(UNARY, const Descriptor &shape, const Descriptor *padding, const Descriptor *order, SOURCE) {
  result.make_like(array, shape.count(), HERE, [&](int n) { return shape.integer(n); });
  i64 given = array.count(), spare = padding ? padding->count() : 0;
  HERE.require(result.count() <= given || spare > 0, "RESHAPE has too few elements");
  gather(result, HERE, [&](i64 n) {
    i64 from = order ? 0 : n;
    for (int place = order ? result.rank : 0; place-- > 0;) {
      i64 dimension = order->integer(place) - 1;
      HERE.require(dimension >= 0 && dimension < result.rank, "ORDER= is not a list of the dimensions");
      from = from * result.extent(dimension) + Cut(result, dimension, n).subscript;
    }
    return from < given ? array.at(from) : padding->at((from - given) % spare);
  });
}

FALLBACK void _FortranAPack(UNARY, const Descriptor &mask, const Descriptor *padding, SOURCE) {
  i64 chosen = 0, next = 0;
  for (i64 n = 0, count = array.count(); n < count; n++) chosen += mask.integer(n) != 0;
  HERE.require(!padding || padding->count() >= chosen, "PACK's VECTOR= has too few elements");
  result.make_like(array, 1, HERE, [&](int) { return padding ? padding->count() : chosen; });
  gather(result, HERE, [&](i64 n) {
    if (n >= chosen) return padding->at(n);
    while (!mask.integer(next)) next++;
    return array.at(next++);
  });
}

FALLBACK void _FortranAUnpack(UNARY, const Descriptor &mask, const Descriptor &field, SOURCE) {
  result.make_like(array, mask.rank, HERE, [&](int n) { return mask.extent(n); });
  i64 next = 0;
  gather(result, HERE, [&](i64 n) {
    if (!mask.integer(n)) return field.at(n);
    HERE.require(next < array.extent(0), "UNPACK's VECTOR= has too few elements");
    return array.at(next++);
  });
}

// A negative size asks for a scalar.
OUT_OF_LINE void transfer(UNARY, const Descriptor &mold, i64 size, Source source) {
  result.make_like(mold, size >= 0, source, [&](int) { return size; });
  u64 bytes = array.element_bytes, room = result.pack();
  for (u64 n = 0, count = array.count(); n < count && n * bytes < room; n++)
    move(result.base + n * bytes, array.at(n), min(bytes, room - n * bytes));
}

FALLBACK void _FortranATransferSize(UNARY, const Descriptor &mold, SOURCE, i64 size) {
  transfer(result, array, mold, max(size, 0l), HERE);
}

FALLBACK void _FortranATransfer(UNARY, const Descriptor &mold, SOURCE) {
  u64 bytes = array.count() * array.element_bytes;
  transfer(result, array, mold, mold.rank == 0 ? -1 : divide_up(bytes, max(mold.element_bytes, 1ul)), HERE);
}
