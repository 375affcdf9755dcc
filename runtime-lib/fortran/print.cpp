// List-directed output to the standard units, laid out as on the host. Each line is written whole.
// Provides: _FortranAioBeginExternalListOutput _FortranAioOutputInteger* _FortranAioOutputReal* _FortranAioOutputComplex*
// Provides: _FortranAioOutputAscii _FortranAioOutputLogical _FortranAioOutputDescriptor _FortranAioEndIoStatement
// Provides: _FortranAioEnableHandlers _FortranAioBeginFlush
#include "../c/decimal.h"
#include "../math/floats.h"
#include "descriptor.h"

namespace {

// The fewest digits that tell a number from its neighbours, and the place of the first.
struct Shortest {
  u64 digits = 0;
  int count = 0, first_place = 0;

  // The digits end at the first place where the midpoints to the two neighbours differ.
  [[gnu::noinline]] explicit Shortest(Binary number) {
    constexpr int ENOUGH = 19;
    u64 above = 0, below = 0;
#pragma nounroll
    for (int side = 0; side < 2; side++) {
      Decimal limit(4 * number.mantissa + (side == 0 ? 2 : number.starts_binade ? -1 : -2), number.exponent - 2);
      if (side == 0) first_place = limit.first_place();
      above = below, below = 0;
#pragma nounroll
      for (int n = 0; n < ENOUGH; n++) below = below * 10 + limit.digit(first_place - n);
    }
    for (count = ENOUGH; above / 10 != below / 10; count--) above /= 10, below /= 10;
    digits = above - (above - below) / 2;
  }
};

// One PRINT or WRITE statement. It lies on the heap from the statement's start to its end.
class Statement {
public:
  Source source;

  void start(bool to_errors, Source place) { source = place, is_error = to_errors, column = size = 0, follows_text = false; }

  [[gnu::noinline]] void end_line() {
    line[column] = 0;
    print_to(is_error, "%s\n", line);
    column = 0;
  }

  [[gnu::noinline]] void integer(__int128 value) {
    if (value < 0) add('-');
    // In two halves, since dividing 128 bits takes much code.
    constexpr u64 HALF = 10'000'000'000'000'000'000ul;
    unsigned __int128 rest = value < 0 ? -(unsigned __int128)value : value;
    u64 high = 0;
#pragma nounroll
    for (int bit = rest >> 64 ? 63 : -1; bit >= 0; bit--)
      if (rest >> bit >= HALF) rest -= (unsigned __int128)HALF << bit, high |= 1ul << bit;
    if (high > 0) add_number(high, 1);
    add_number(rest, high > 0 ? 19 : 1);
    place_item(true);
  }

  template <class T> void real(T value) { add_real(value), place_item(true); }

  // A line may end between the real and the imaginary part.
  template <class T> void complex(T x, T y) {
    add('('), add_real(x), add(','), place_item(true);
    add_real(y), add(')'), place_item(false);
  }

  void logical(bool value) { add(value ? 'T' : 'F'), place_item(true); }

  [[gnu::noinline]] void text(const u8 *start, u64 length) {
    make_room(1, column == 0 || !follows_text);
    for (u64 n = 0; n < length; n++) {
      if (column == WIDTH) end_line(), line[column++] = ' ';
      line[column++] = start[n] ? start[n] : ' ';
    }
    follows_text = true;
  }

private:
  static constexpr int WIDTH = 79;
  char line[WIDTH + 1], item[48];
  int column, size;
  bool is_error, follows_text;

  void add(char character) { item[size++] = character; }
  void add(const char *word) {
    for (int n = 0; word[n]; n++) add(word[n]);
  }

  [[gnu::noinline]] void add_number(u64 value, int least_digits) {
    int digits = 0;
    for (u64 rest = value; rest > 0 || digits < least_digits; rest /= 10) digits++;
#pragma nounroll
    for (int n = digits; n-- > 0; value /= 10) item[size + n] = '0' + value % 10;
    size += digits;
  }

  template <class T> [[gnu::noinline]] void add_real(T value) {
    if (is_nan(value)) return add("NaN");
    if (with_sign(T(1), value) < 0) add('-');
    if (is_infinite(value)) return add("Inf");
    if (value == 0) return add("0.");
    Shortest number(Binary::of(value));
    int exponent = number.first_place;
    bool is_fixed = exponent >= -1 && exponent < (sizeof value == 8 ? 15 : 6);
    int point = size + (is_fixed ? exponent + 1 : 1);
    add_number(number.digits, 1);
#pragma nounroll
    while (size < point) add('0');
#pragma nounroll
    for (int n = size++; n > point; n--) item[n] = item[n - 1];
    item[point] = '.';
    if (!is_fixed) add(exponent < 0 ? "E-" : "E+"), add_number(max(exponent, -exponent), 2);
  }

  void make_room(int length, bool with_blank) {
    if (column > 0 && column + with_blank + length > WIDTH) end_line();
    if (with_blank) line[column++] = ' ';
  }

  [[gnu::noinline]] void place_item(bool with_blank) {
    make_room(size, with_blank);
#pragma nounroll
    for (int n = 0; n < size; n++) line[column++] = item[n];
    size = 0, follows_text = false;
  }
};

} // namespace

FALLBACK Statement *_FortranAioBeginExternalListOutput(int unit, SOURCE) {
  constexpr int ERRORS = 0, OUTPUT = 6;
  HERE.require(unit == ERRORS || unit == OUTPUT, "device code can write only to the standard output and error units");
  Statement *statement = (Statement *)new_block(sizeof(Statement), HERE);
  statement->start(unit == ERRORS, HERE);
  return statement;
}

// Nothing waits to be flushed, and no failure is left for IOSTAT= to report.
FALLBACK Statement *_FortranAioBeginFlush(int, SOURCE) { return nullptr; }
FALLBACK void _FortranAioEnableHandlers(Statement *, bool, bool, bool, bool, bool) {}

FALLBACK int _FortranAioEndIoStatement(Statement *statement) {
  if (statement) statement->end_line();
  free(statement);
  return 0;
}

#define DEFINE_OUTPUT(name, action, ...)                                                                               \
  FALLBACK bool _FortranAioOutput##name(Statement &statement, __VA_ARGS__) { return statement.action, true; }
DEFINE_OUTPUT(Integer8, integer(x), i8 x)
DEFINE_OUTPUT(Integer16, integer(x), i16 x)
DEFINE_OUTPUT(Integer32, integer(x), i32 x)
DEFINE_OUTPUT(Integer64, integer(x), i64 x)
DEFINE_OUTPUT(Integer128, integer(x), __int128 x)
DEFINE_OUTPUT(Real32, real(x), float x)
DEFINE_OUTPUT(Real64, real(x), double x)
DEFINE_OUTPUT(Complex32, complex(x, y), float x, float y)
DEFINE_OUTPUT(Complex64, complex(x, y), double x, double y)
DEFINE_OUTPUT(Logical, logical(x), bool x)
DEFINE_OUTPUT(Ascii, text(start, length), const u8 *start, u64 length)

FALLBACK bool _FortranAioOutputDescriptor(Statement &statement, const Descriptor &items) {
  for (i64 n = 0, count = items.count(), bytes = items.element_bytes; n < count; n++) {
    u8 *item = items.at(n);
    if (items.category() == INTEGER) statement.integer(bytes == 16 ? *(__int128 *)item : integer_at(item, bytes));
    else if (items.category() == LOGICAL) statement.logical(integer_at(item, bytes));
    else if (items.type == CHAR) statement.text(item, bytes);
    else if (items.type == FLOAT) statement.real(*(float *)item);
    else if (items.type == DOUBLE) statement.real(*(double *)item);
    else if (items.type == FLOAT_COMPLEX) statement.complex(((float *)item)[0], ((float *)item)[1]);
    else if (items.type == DOUBLE_COMPLEX) statement.complex(((double *)item)[0], ((double *)item)[1]);
    else statement.source.require(false, "device code cannot print items of this type or kind");
  }
  return true;
}
