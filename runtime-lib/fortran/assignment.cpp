// Intrinsic assignment, and the copies that are made for calls.
// Provides: _FortranAAssign* _FortranACopyInAssign _FortranACopyOutAssign _FortranAShallowCopy*
#include "components.h"

namespace {

enum Rule {
  ORDINARY,
  // An allocatable string keeps its length.
  FIXED_LENGTH,
  // The variable takes the value's type.
  POLYMORPHIC,
  // The same for a variable of the compiler's, which has no value yet.
  TEMPORARY
};

struct Span {
  u8 *start, *end;

  explicit Span(const Descriptor &array) : start(array.base), end(array.base + array.element_bytes) {
#pragma nounroll
    for (int n = 0; n < array.rank; n++) {
      i64 reach = (array.extent(n) - 1) * array.dimensions[n].stride;
      if (reach < 0) start += reach;
      else end += reach;
    }
  }
  bool overlaps(Span other) const { return start < other.end && other.start < end; }
};

OUT_OF_LINE void assign_in_general(Descriptor &to, const Descriptor &from, Rule rule, Source source) {
  bool takes_type = to.attribute == ALLOCATABLE && (rule >= POLYMORPHIC || (rule == ORDINARY && to.category() == CHARACTER));
  // A descriptor that was mapped from the host points to the host's description of its type.
  bool has_own_type = !takes_type && (to.attribute == PLAIN || to.element_bytes != from.element_bytes);
  const DerivedType *type = has_own_type ? to.derived() : from.derived(), *old_type = takes_type ? to.derived() : type;
  bool conforms = from.rank == 0 || (from.rank == to.rank && to.has_shape_of(from));
  bool changes_type = takes_type && (to.type != from.type || to.element_bytes != from.element_bytes || type != old_type);
  bool is_replaced = to.attribute == ALLOCATABLE && (!to.base || !conforms || changes_type);
  source.require(is_replaced ? to.base || from.rank == to.rank : conforms, "the sides of an assignment differ in shape");
  source.require(from.base || from.attribute == PLAIN, "the right side of an assignment is not allocated");
  if (rule != TEMPORARY) {
    visit_all(REFUSE_ASSIGNMENT, from, type, source);
    visit_all(REFUSE_FINAL, to, old_type, source);
  }
  if (!is_replaced && !has_work(DEEPEN, type) && !Span(to).overlaps(Span(from))) return copy_elements(to, from);

  // The value may lie in the variable, so it is copied whole before that changes.
  Descriptor &fresh = duplicate(to, source);
  if (takes_type) fresh.take_type(from);
  if (is_replaced && from.rank > 0) fresh.take_bounds(from);
  fresh.allocate(source);
  copy_elements(fresh, from);
  visit_all(DEEPEN, fresh, type, source);
  if (rule != TEMPORARY) visit_all(DESTROY, to, old_type, source);
  if (is_replaced) {
    free(to.base);
    move(&to, &fresh, to.own_bytes());
  } else {
    copy_elements(to, fresh);
    free(fresh.base);
  }
  free(&fresh);
}

template <class Word> INLINE void fill(u8 *to, const u8 *from, u64 count) {
  Word value = *(const Word *)from;
#pragma nounroll
  for (u64 n = 0; n < count; n++) ((Word *)to)[n] = value;
}

// Where this is inlined into the code that has just filled in the descriptors, the tests fold away.
INLINE void assign(Descriptor &to, const Descriptor &from, Rule rule, Source source) {
  constexpr int MOST_UNROLLED = 7;
  u64 bytes = to.element_bytes, count = 1;
  bool is_scalar = from.rank == 0;
  bool is_plain = to.type == from.type && to.type != STRUCT && bytes == from.element_bytes && to.rank <= MOST_UNROLLED &&
                  (is_scalar || to.rank == from.rank) && (to.attribute == PLAIN || to.base) &&
                  (from.attribute == PLAIN || from.base);
#pragma unroll
  for (int n = 0; n < MOST_UNROLLED; n++) {
    if (n >= to.rank || !is_plain) break;
    i64 stride = bytes * count;
    is_plain = to.dimensions[n].stride == stride &&
               (is_scalar || (from.dimensions[n].stride == stride && from.extent(n) == to.extent(n)));
    count *= to.extent(n);
  }
  if (is_plain && (!is_scalar || to.rank == 0)) return move(to.base, from.base, bytes * count);
  bool is_word = is_plain && to.category() != CHARACTER && to.category() != COMPLEX;
  if (is_word && bytes == 8) return fill<u64>(to.base, from.base, count);
  if (is_word && bytes == 4) return fill<u32>(to.base, from.base, count);
  assign_in_general(to, from, rule, source);
}

} // namespace

#define DEFINE_ASSIGNMENT(suffix, rule)                                                                                \
  FALLBACK [[gnu::always_inline]] void _FortranAAssign##suffix(Descriptor &to, const Descriptor &from, SOURCE) {       \
    assign(to, from, rule, HERE);                                                                                      \
  }
DEFINE_ASSIGNMENT(, ORDINARY)
DEFINE_ASSIGNMENT(Temporary, TEMPORARY)

FALLBACK void _FortranAAssignExplicitLengthCharacter(Descriptor &to, const Descriptor &from, SOURCE) {
  assign_in_general(to, from, FIXED_LENGTH, HERE);
}

FALLBACK void _FortranAAssignPolymorphic(Descriptor &to, const Descriptor &from, SOURCE) {
  assign_in_general(to, from, POLYMORPHIC, HERE);
}

FALLBACK void _FortranAShallowCopyDirect(const Descriptor &to, const Descriptor &from, SOURCE) { copy_elements(to, from); }

FALLBACK void _FortranAShallowCopy(Descriptor &copy, const Descriptor &from, SOURCE) {
  copy.make_like(from, from.rank, HERE, [&](int n) { return from.extent(n); });
  copy_elements(copy, from);
}

FALLBACK void _FortranACopyInAssign(Descriptor &copy, const Descriptor &variable, SOURCE) {
  move(&copy, &variable, variable.own_bytes());
  copy.attribute = ALLOCATABLE;
  copy.allocate(HERE);
  copy_elements(copy, variable);
}

FALLBACK void _FortranACopyOutAssign(Descriptor *variable, Descriptor &copy, SOURCE) {
  if (variable) copy_elements(*variable, copy);
  free(copy.base);
  copy.base = nullptr;
}
