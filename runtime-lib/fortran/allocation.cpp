// ALLOCATE, DEALLOCATE and MOVE_ALLOC, and the start and end of an object's life.
// Provides: _FortranAAllocatable* _FortranAMoveAlloc _FortranAPointerAllocate* _FortranAPointerDeallocate*
// Provides: _FortranAPointerNullify* _FortranAPointerSetBounds _FortranAPointerApplyMold _FortranAInitialize*
// Provides: _FortranADestroy _FortranADestroyWithoutFinalization _FortranAFinalize
#include "components.h"

namespace {

// A statement's STAT= and ERRMSG=.
struct Outcome {
  bool has_status;
  const Descriptor *message;
  Source source;

  [[gnu::cold, gnu::noinline]] int failure(int status, const char *text) const {
    source.require(has_status, text);
    for (u64 n = 0, next = 0; message && message->base && n < message->element_bytes; n++)
      message->base[n] = text[next] ? text[next++] : ' ';
    return status;
  }
};
#define STATUS bool has_status, const Descriptor *message, SOURCE
#define OUTCOME Outcome{has_status, message, HERE}

enum Status { DONE, NOT_ALLOCATED = 11, ALREADY_ALLOCATED, OUT_OF_MEMORY = 19, SAME_VARIABLE = 109 };

// `value` may be null.
OUT_OF_LINE int allocate(Descriptor &object, const Descriptor *value, Outcome outcome) {
  if (object.attribute == ALLOCATABLE && object.base) return outcome.failure(ALREADY_ALLOCATED, "the object is allocated already");
  if (!(object.base = (u8 *)malloc(max(object.pack(), 1ul)))) return outcome.failure(OUT_OF_MEMORY, HEAP_IS_FULL);
  if (value) copy_elements(object, *value);
  visit_all(value ? DEEPEN : INITIALIZE, object, outcome.source);
  return DONE;
}

OUT_OF_LINE int deallocate(Descriptor &object, Outcome outcome) {
  if (!object.base) return outcome.failure(NOT_ALLOCATED, "the object is not allocated");
  visit_all(REFUSE_FINAL, object, outcome.source);
  visit_all(DESTROY, object, outcome.source);
  free(object.base);
  object.base = nullptr;
  return DONE;
}

// A polymorphic object without a value has its declared type, which is null for CLASS(*).
INLINE void reset_type(Descriptor &object, const DerivedType *declared) {
  object.set_type(declared ? STRUCT : -1, declared ? declared->bytes : 0, declared);
}

INLINE void establish(Descriptor &object, Attribute attribute, int rank, i8 type, u64 bytes, const DerivedType *derived) {
  object.start(attribute, rank, derived || object.has_addendum());
  object.set_type(type, bytes, derived);
}

INLINE void apply_mold(Descriptor &object, const Descriptor &mold, int rank) {
  // A string of a fixed length keeps it.
  bool has_length = object.type == mold.type && object.category() == CHARACTER && object.element_bytes > 0 && !object.has_addendum();
  u64 bytes = has_length ? object.element_bytes : mold.element_bytes;
  establish(object, object.attribute, rank, mold.type, bytes, mold.derived());
  if (rank == mold.rank) object.take_bounds(mold);
}

} // namespace

// `is_due` leaves an object alone that ALLOCATE is about to refuse.
#define DEFINE_ESTABLISHING(name, suffix, attribute, is_due)                                                           \
  FALLBACK void name##Intrinsic##suffix(Descriptor &object, int category, int kind, int rank, int) {                   \
    if (is_due) establish(object, attribute, rank, type_code(category, kind), bytes_of_kind(category, kind), nullptr); \
  }                                                                                                                    \
  FALLBACK void name##Character##suffix(Descriptor &object, i64 length, int kind, int rank, int) {                     \
    if (is_due) establish(object, attribute, rank, type_code(CHARACTER, kind), max(length, 0l) * kind, nullptr);       \
  }                                                                                                                    \
  FALLBACK void name##Derived##suffix(Descriptor &object, const DerivedType &type, int rank, int) {                    \
    if (is_due) establish(object, attribute, rank, STRUCT, type.bytes, &type);                                         \
  }
DEFINE_ESTABLISHING(_FortranAAllocatableInit, , ALLOCATABLE, true)
DEFINE_ESTABLISHING(_FortranAAllocatableInit, ForAllocate, ALLOCATABLE, !object.base)
DEFINE_ESTABLISHING(_FortranAPointerNullify, , POINTER, true)

#define DEFINE_STATEMENTS(name, is_due)                                                                                \
  FALLBACK void name##SetBounds(Descriptor &object, int dimension, i64 lower, i64 upper) {                             \
    if (is_due) object.set_extent(dimension, upper - lower + 1, lower);                                                \
  }                                                                                                                    \
  FALLBACK void name##ApplyMold(Descriptor &object, const Descriptor &mold, int rank) {                                \
    if (is_due) apply_mold(object, mold, rank);                                                                        \
  }                                                                                                                    \
  FALLBACK int name##AllocateSource(Descriptor &object, const Descriptor &value, STATUS) {                             \
    return allocate(object, &value, OUTCOME);                                                                          \
  }                                                                                                                    \
  FALLBACK int name##Deallocate(Descriptor &object, STATUS) { return deallocate(object, OUTCOME); }                    \
  FALLBACK int name##DeallocatePolymorphic(Descriptor &object, const DerivedType *declared, STATUS) {                  \
    int status = deallocate(object, OUTCOME);                                                                          \
    return reset_type(object, declared), status;                                                                       \
  }
DEFINE_STATEMENTS(_FortranAAllocatable, !object.base)
DEFINE_STATEMENTS(_FortranAPointer, true)

// The nameless parameters are CUDA Fortran's.
FALLBACK int _FortranAAllocatableAllocate(Descriptor &object, void *, STATUS, void *) { return allocate(object, nullptr, OUTCOME); }
FALLBACK int _FortranAPointerAllocate(Descriptor &object, STATUS, void *) { return allocate(object, nullptr, OUTCOME); }

FALLBACK int _FortranAMoveAlloc(Descriptor &to, Descriptor &from, const DerivedType *declared, STATUS) {
  if (from.base && to.base == from.base) return OUTCOME.failure(SAME_VARIABLE, "MOVE_ALLOC was given one object twice");
  if (to.base) deallocate(to, OUTCOME);
  if (from.base) {
    to.take_type(from), to.take_bounds(from), to.pack();
    to.base = from.base, from.base = nullptr;
    if (declared) reset_type(from, declared);
  }
  return DONE;
}

FALLBACK void _FortranAInitialize(const Descriptor &objects, SOURCE) { visit_all(INITIALIZE, objects, HERE); }
FALLBACK void _FortranAFinalize(const Descriptor &objects, SOURCE) { visit_all(REFUSE_FINAL, objects, HERE); }
FALLBACK void _FortranADestroyWithoutFinalization(const Descriptor &objects) { visit_all(DESTROY, objects, {}); }

FALLBACK void _FortranADestroy(const Descriptor &objects) {
  visit_all(REFUSE_FINAL, objects, {});
  visit_all(DESTROY, objects, {});
}

// For OpenMP's private copies.
FALLBACK void _FortranAInitializeClone(const Descriptor &clones, const Descriptor &originals, SOURCE) {
  for (i64 n = 0, count = has_work(MIRROR, clones.derived()) ? clones.count() : 0; n < count; n++)
    visit(MIRROR, clones.derived(), clones.at(n), originals.at(n) - clones.at(n), HERE);
}
