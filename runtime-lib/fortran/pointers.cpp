// Making one descriptor point at the data of another, and asking whether it does.
// Provides: _FortranAPointerIsAssociated* _FortranAPointerAssociate* _FortranACopyAndUpdateDescriptor
#include "components.h"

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
