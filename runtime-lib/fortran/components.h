// The components of derived types, as flang's module __fortran_type_info describes them.
#pragma once

#include "descriptor.h"

namespace {

// A pointer component of those descriptions, which is a descriptor itself.
template <class T, int RANK, bool HAS_ADDENDUM> struct Field {
  const T *base;
  u8 header[16];
  i64 rest[3 * RANK + 2 * HAS_ADDENDUM];

  i64 count() const { return base ? rest[1] : 0; }
};

struct Value {
  u8 genre;
  i64 number;
};

struct Component {
  Field<char, 0, false> name;
  enum : u8 { DATA = 1, POINTER, ALLOCATABLE } genre;
  u8 category, kind, rank;
  u64 offset;
  Value length;
  Field<DerivedType, 0, true> derived;
  Field<Value, 1, true> parameters;
  Field<Value, 2, true> bounds;
  const u8 *initial_value;

  i64 count() const {
    i64 count = 1;
#pragma nounroll
    for (int n = 0; n < rank; n++) count *= max(bounds.base[2 * n + 1].number - bounds.base[2 * n].number + 1, 0l);
    return count;
  }
  u64 element_bytes() const;
};

struct ProcedurePointer {
  Field<char, 0, false> name;
  u64 offset;
  void *initial_value;
};

struct DerivedType {
  Field<void, 1, true> bindings;
  Field<char, 0, false> name;
  u64 bytes;
  Field<DerivedType, 0, true> uninstantiated;
  Field<void, 1, false> kind_parameters, length_parameters;
  Field<Component, 1, true> components;
  Field<ProcedurePointer, 1, true> procedure_pointers;
  Field<void, 1, true> special_bindings;
  // A bit for each kind of special binding. Those of FINAL procedures go on upwards, one for each rank.
  enum : u32 { ASSIGNMENTS = 1 << 1 | 1 << 2, FINALS = ~0u << 7 };
  u32 specials;
  bool has_parent, needs_no_initialization, needs_no_destruction, needs_no_finalization, has_no_defined_assignment;

  bool extends(const DerivedType *ancestor) const {
    const DerivedType *type = this;
    while (type != ancestor && type->has_parent) type = type->components.base[0].derived.base;
    return type == ancestor;
  }
};

inline u64 Component::element_bytes() const {
  if (category == DERIVED) return derived.base ? derived.base->bytes : 0;
  return bytes_of_kind(category, kind) * (category == CHARACTER ? length.number : 1);
}

enum Job {
  // Gives components their default values.
  INITIALIZE,
  // After a copy of the bytes, gives allocatable components memory of their own.
  DEEPEN,
  // Allocates the components that another object has allocated.
  MIRROR,
  // Frees allocatable components.
  DESTROY,
  // These end the kernel at a procedure of the program's that would have to be called. A type's flags say only that there
  // may be one, as they do for any polymorphic component.
  REFUSE_FINAL,
  REFUSE_ASSIGNMENT
};

INLINE bool has_work(Job job, const DerivedType *type) {
  if (!type) return false;
  if (job == REFUSE_FINAL) return !type->needs_no_finalization;
  if (job == REFUSE_ASSIGNMENT) return !type->has_no_defined_assignment;
  return !(job == INITIALIZE ? type->needs_no_initialization : type->needs_no_destruction);
}

INLINE void refuse_bindings(Job job, const DerivedType *type, Source source) {
  if (job == REFUSE_FINAL) source.require(!(type->specials & DerivedType::FINALS), "FINAL procedures cannot be called in device code");
  if (job == REFUSE_ASSIGNMENT)
    source.require(!(type->specials & DerivedType::ASSIGNMENTS), "components with defined assignment cannot be assigned in device code");
}

// Objects that lie side by side. Types nest to any depth, but recursion would leave a kernel's stack without a bound.
struct Visit {
  Job job;
  const DerivedType *type;
  u8 *object;
  i64 count;
  // For MIRROR: from each object to its original.
  i64 distance = 0;
  void *freed_afterwards = nullptr;
  i64 component = 0;
  Visit *outer = nullptr;

  // Does the job for one component, and returns what is left to do inside it.
  INLINE Visit step(const Component &member, Source source) const {
    u8 *place = object + member.offset;
    Descriptor &held = *(Descriptor *)place;
    if (member.genre == Component::DATA) {
      if (job != INITIALIZE || !member.initial_value) return {job, member.derived.base, place, member.count(), distance};
      move(place, member.initial_value, member.count() * member.element_bytes());
    } else if (job == INITIALIZE && member.initial_value) {
      move(place, member.initial_value, ((Descriptor *)member.initial_value)->own_bytes());
    } else if (job == INITIALIZE) {
      held.start(member.genre == Component::POINTER ? POINTER : ALLOCATABLE, member.rank, member.category == DERIVED);
      held.set_type(type_code(member.category, max(member.kind, u8(1))), member.element_bytes(), member.derived.base);
    } else if (member.genre == Component::ALLOCATABLE) {
      const Descriptor &original = *(Descriptor *)(place + distance);
      u8 *old = original.base;
      if (!old) return {};
      if (job >= REFUSE_FINAL) return {job, held.derived(), old, held.count()};
      if (job == DESTROY) return held.base = nullptr, Visit{job, held.derived(), old, held.count(), 0, old};
      if (job == MIRROR) move(place, &original, original.own_bytes());
      held.allocate(source);
      if (job == DEEPEN || held.derived()) move(held.base, old, held.pack());
      return {DEEPEN, held.derived(), held.base, held.count()};
    }
    return {};
  }

  INLINE void finish_object() {
#pragma nounroll
    for (i64 n = 0; job == INITIALIZE && n < type->procedure_pointers.count(); n++) {
      const ProcedurePointer &pointer = type->procedure_pointers.base[n];
      *(void **)(object + pointer.offset) = pointer.initial_value;
    }
    object += type->bytes, count--, component = 0;
  }
};

OUT_OF_LINE void visit(Job job, const DerivedType *type, u8 *object, i64 distance, Source source) {
  for (Visit at{job, type, object, 1, distance};;) {
    if (at.count == 0) {
      Visit *outer = at.outer;
      if (at.freed_afterwards) free(at.freed_afterwards);
      if (!outer) return;
      at = *outer;
      free(outer);
    } else if (at.component == at.type->components.count()) {
      at.finish_object();
    } else {
      Visit inner = at.step(at.type->components.base[at.component++], source);
      if (has_work(inner.job, inner.type)) {
        refuse_bindings(inner.job, inner.type, source);
        inner.outer = (Visit *)new_block(sizeof at, source);
        *inner.outer = at;
        at = inner;
      } else if (inner.freed_afterwards) {
        free(inner.freed_afterwards);
      }
    }
  }
}

OUT_OF_LINE void visit_all(Job job, const Descriptor &objects, const DerivedType *type, Source source) {
  if (!objects.base || !has_work(job, type)) return;
  refuse_bindings(job, type, source);
  for (i64 n = 0, count = objects.count(); n < count; n++) visit(job, type, objects.at(n), 0, source);
}

INLINE void visit_all(Job job, const Descriptor &objects, Source source) { visit_all(job, objects, objects.derived(), source); }

} // namespace
