// Questions about shapes and types.
// Provides: _FortranASize _FortranASizeDim _FortranALbound _FortranALboundDim _FortranAUbound _FortranAShape
// Provides: _FortranAIsContiguous* _FortranAIsAssumedSize _FortranAClassIs _FortranASameTypeAs _FortranAExtendsTypeOf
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
