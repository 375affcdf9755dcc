// Questions about shapes, types and pointers, and pointer assignment.
// Provides: _FortranASize _FortranASizeDim _FortranALbound _FortranALboundDim _FortranAUbound _FortranAShape
// Provides: _FortranAIsContiguous* _FortranAIsAssumedSize _FortranAClassIs _FortranASameTypeAs _FortranAExtendsTypeOf
// Provides: _FortranAPointerIsAssociated* _FortranAPointerAssociate* _FortranACopyAndUpdateDescriptor
#include "components.h"

static int checked(const Descriptor &array, int dimension, Source source) {
  array.require_dimension(dimension, source);
  return dimension - 1;
}

FALLBACK i64 _FortranASize(const Descriptor &array, SOURCE) { return array.count(); }
FALLBACK i64 _FortranASizeDim(const Descriptor &array, int which, SOURCE) { return array.extent(checked(array, which, HERE)); }
FALLBACK i64 _FortranALboundDim(const Descriptor &array, int which, SOURCE) { return array.lower(checked(array, which, HERE)); }

#define DEFINE_LIST(name, value)                                                                                       \
  FALLBACK void name(u8 *list, const Descriptor &array, int kind, SOURCE) {                                            \
    for (int n = 0; n < array.rank; n++) set_integer(list + n * kind, kind, value);                                    \
  }
DEFINE_LIST(_FortranAShape, array.extent(n))
DEFINE_LIST(_FortranALbound, array.lower(n))
DEFINE_LIST(_FortranAUbound, array.lower(n) + array.extent(n) - 1)

FALLBACK bool _FortranAIsContiguous(const Descriptor &array) { return array.is_contiguous(array.rank); }
FALLBACK bool _FortranAIsContiguousUpTo(const Descriptor &array, int dimensions) { return array.is_contiguous(dimensions); }
FALLBACK bool _FortranAIsAssumedSize(const Descriptor &array) { return array.rank > 0 && array.extent(array.rank - 1) == -1; }

FALLBACK bool _FortranAClassIs(const Descriptor &object, const DerivedType &type) {
  return object.derived() && object.derived()->extends(&type);
}

// CLASS(*) without a value has a negative code.
FALLBACK bool _FortranASameTypeAs(const Descriptor &left, const Descriptor &right) {
  return left.type >= 0 && left.type == right.type && left.derived() == right.derived();
}

FALLBACK bool _FortranAExtendsTypeOf(const Descriptor &object, const Descriptor &mold) {
  return mold.type < 0 || (mold.derived() ? _FortranAClassIs(object, *mold.derived()) : object.type == mold.type);
}

FALLBACK bool _FortranAPointerIsAssociated(const Descriptor &pointer) { return pointer.base; }

FALLBACK bool _FortranAPointerIsAssociatedWith(const Descriptor &pointer, const Descriptor *target) {
  if (!target || !pointer.base) return pointer.base;
  if (pointer.base != target->base || pointer.rank != target->rank || !pointer.has_shape_of(*target)) return false;
  for (int n = 0; n < pointer.rank; n++)
    if (pointer.extent(n) != 1 && pointer.dimensions[n].stride != target->dimensions[n].stride) return false;
  return pointer.count() > 0 && (target->element_bytes > 0 || target->category() == DERIVED);
}

FALLBACK void _FortranAPointerAssociateScalar(Descriptor &pointer, u8 *target) { pointer.base = target; }

FALLBACK void _FortranAPointerAssociate(Descriptor &pointer, const Descriptor &target) {
  pointer.base = target.base, pointer.rank = target.rank;
  for (int n = 0; n < target.rank; n++) pointer.dimensions[n] = target.dimensions[n];
  pointer.take_type(target);
}

FALLBACK void _FortranAPointerAssociateLowerBounds(Descriptor &pointer, const Descriptor &target, const Descriptor &lower) {
  _FortranAPointerAssociate(pointer, target);
  for (int n = 0; n < pointer.rank; n++) pointer.dimensions[n].lower = pointer.extent(n) > 0 ? lower.integer(n) : 1;
}

// `bounds` has a column for each dimension.
FALLBACK void _FortranAPointerAssociateRemappingMonomorphic(Descriptor &pointer, const Descriptor &target,
                                                            const Descriptor &bounds, SOURCE) {
  i64 stride = target.rank > 0 ? target.dimensions[0].stride : target.element_bytes, available = target.count();
  pointer.base = target.base;
  for (int n = 0; n < pointer.rank; stride *= pointer.extent(n++)) {
    i64 lower = bounds.integer(2 * n);
    pointer.set_extent(n, bounds.integer(2 * n + 1) - lower + 1, lower);
    pointer.dimensions[n].stride = stride;
  }
  HERE.require(pointer.count() <= available, "a pointer's new bounds hold more elements than its target");
}

FALLBACK void _FortranAPointerAssociateRemapping(Descriptor &pointer, const Descriptor &target, const Descriptor &bounds,
                                                 SOURCE) {
  pointer.take_type(target);
  _FortranAPointerAssociateRemappingMonomorphic(pointer, target, bounds, file, line);
}

// For arguments of any rank. The lower bounds are kept, or become ones or zeros.
FALLBACK void _FortranACopyAndUpdateDescriptor(Descriptor &to, const Descriptor &from, const DerivedType *type,
                                               Attribute attribute, int lower_bounds) {
  move(&to, &from, from.own_bytes());
  to.attribute = attribute;
  if (type) to.extra |= 1, to.set_type(STRUCT, type->bytes, type);
  for (int n = 0; lower_bounds != 0 && n < to.rank; n++) to.dimensions[n].lower = lower_bounds == 1;
}
