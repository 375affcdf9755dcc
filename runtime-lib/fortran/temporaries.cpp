// What grows while a statement runs: array constructors of unknown length, and the saved values of FORALL and WHERE.
// Provides: _FortranAInitArrayConstructorVector _FortranAPushArrayConstructor* _FortranACreate*Stack _FortranADestroy*Stack
// Provides: _FortranAPushValue _FortranAValueAt _FortranAPushDescriptor _FortranADescriptorAt
#include "components.h"

namespace {

// Makes room for `wanted` items, of which `used` are there. Doubling keeps the copying short.
OUT_OF_LINE void reserve(u8 *&items, u64 &room, u64 used, u64 wanted, u64 item_bytes, Source source) {
  if (items && wanted <= room) return;
  u8 *larger = new_block((room = max(wanted, 2 * used)) * item_bytes, source);
  move(larger, items, used * item_bytes);
  free(items);
  items = larger;
}

// An array constructor that is being filled. flang reserves 80 bytes for it.
struct Constructor {
  Descriptor *result;
  u64 used, room;
  // Both are false if flang knew the number of elements, and has allocated the result.
  bool grows, takes_length;
  Source source;

  // Returns where `count` more elements go.
  u8 *extend(u64 count) {
    reserve(result->base, room, used, max(used + count, room), result->element_bytes, source);
    used += count;
    if (grows) result->set_extent(0, used);
    result->pack();
    return result->base + (used - count) * result->element_bytes;
  }
};

struct Stack {
  u8 *items;
  u64 used, room;
  Source source;

  Descriptor *&operator[](u64 index) { return ((Descriptor **)items)[index]; }

  Descriptor &push(const Descriptor &item) {
    reserve(items, room, used, used + 1, sizeof(void *), source);
    return *((*this)[used++] = &duplicate(item, source));
  }
};

} // namespace

FALLBACK void _FortranAInitArrayConstructorVector(Constructor &list, Descriptor &result, bool takes_length, SOURCE) {
  bool grows = !result.base;
  // A list that stays empty has a value too.
  if (grows) result.set_extent(0, 0), result.pack(), result.base = new_block(0, HERE);
  list = {&result, 0, u64(result.count()), grows, grows && takes_length, HERE};
}

FALLBACK void _FortranAPushArrayConstructorSimpleScalar(Constructor &list, const u8 *value) {
  move(list.extend(1), value, list.result->element_bytes);
}

FALLBACK void _FortranAPushArrayConstructorValue(Constructor &list, const Descriptor &values) {
  Descriptor &result = *list.result;
  if (list.takes_length && list.used == 0) result.element_bytes = values.element_bytes;
  u64 count = values.count(), bytes = result.element_bytes, copied = min(bytes, values.element_bytes);
  u8 *place = list.extend(count);
  for (u64 n = 0; n < count; n++, place += bytes) {
    move(place, values.at(n), copied);
    blank(place + copied, bytes - copied, result.character_bytes());
    if (has_work(DEEPEN, result.derived())) visit(DEEPEN, result.derived(), place, 0, list.source);
  }
}

FALLBACK Stack *_FortranACreateDescriptorStack(SOURCE) { return &(*(Stack *)new_block(sizeof(Stack), HERE) = {nullptr, 0, 0, HERE}); }
FALLBACK void _FortranAPushDescriptor(Stack &stack, const Descriptor &item) { stack.push(item); }
FALLBACK void _FortranADescriptorAt(Stack &stack, u64 index, Descriptor &item) { move(&item, stack[index], stack[index]->own_bytes()); }

FALLBACK void _FortranADestroyDescriptorStack(Stack &stack) {
  for (u64 n = 0; n < stack.used; n++) free(stack[n]);
  free(stack.items);
  free(&stack);
}

FALLBACK Stack *_FortranACreateValueStack(SOURCE) { return _FortranACreateDescriptorStack(file, line); }
FALLBACK void _FortranAValueAt(Stack &stack, u64 index, Descriptor &item) { _FortranADescriptorAt(stack, index, item); }

FALLBACK void _FortranAPushValue(Stack &stack, const Descriptor &value) {
  Descriptor &copy = stack.push(value);
  copy.allocate(stack.source);
  copy_elements(copy, value);
  visit_all(DEEPEN, copy, stack.source);
}

FALLBACK void _FortranADestroyValueStack(Stack &stack) {
  for (u64 n = 0; n < stack.used; n++) visit_all(DESTROY, *stack[n], stack.source), free(stack[n]->base);
  _FortranADestroyDescriptorStack(stack);
}
