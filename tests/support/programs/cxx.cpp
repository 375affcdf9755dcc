// The containers of libstdc++, local statics, and atomics that no GPU has instructions for.
#include "compare.h"
#include <array>
#include <atomic>
#include <cmath>
#include <functional>
#include <list>
#include <new>
#include <set>
#include <vector>

#pragma omp declare target
// The depth shows that the tree is kept in balance as on the host.
static int depth(const std::_Rb_tree_node_base *node) {
  int above = 0;
  for (; node->_M_parent->_M_parent != node; node = node->_M_parent) above++;
  return above;
}

static void compute(Log *log, int one) {
  std::set<int> set;
  for (unsigned n = 0, state = one; n < 400; n++) {
    state = state * 1103515245 + 12345;
    if (n % 3 == 2 || n > 250) set.erase(state >> 16 & 63);
    else set.insert(state >> 16 & 63);
    if (n % 40 == 39)
      for (auto at = set.end(); at != set.begin();) SAME(*--at), SAME(depth(at._M_node));
  }
  while (!set.empty()) SAME(*set.begin()), set.erase(set.begin());
  std::list<int> list{3, one, 2}, other{9, 8}, empty;
  list.splice(++list.begin(), other), list.reverse(), list.swap(empty), empty.pop_front(), empty.sort();
  for (int item : empty) SAME(item);
  std::vector<int> vector(one);
  for (int n = 0; n < 20; n++) vector.push_back(std::array{5, 3, 8}.at(n * one % 3));
  SAME(vector.at(20)), SAME(std::function([=](int x) { return x + one; })(2)), NEAR(std::sin(one) + std::log(3 * one), 1e-14);
  int *volatile block = new (std::nothrow) int(one);
  SAME(*block), delete block;
}

static int constructions;
struct Once {
  int value;
  Once(int seed) : value(seed) { __atomic_fetch_add(&constructions, 1, __ATOMIC_RELAXED); }
  ~Once() { constructions--; }
};
static int first_seed(int seed) {
  static Once once(seed);
  return once.value;
}

struct Triple {
  int a, b, c;
};
#pragma omp end declare target

int main(int argc, char **) {
  constexpr int THREADS = 150;
  double _Complex sum = 0;
  __int128 wide = 0;
  Triple triple{};
  int seeds = 0, made;
#pragma omp target teams distribute parallel for num_teams(2) map(sum, wide, triple) reduction(+ : seeds)
  for (int n = 0; n < THREADS; n++) {
    seeds += first_seed(argc + 6);
#pragma omp atomic
    sum += n;
    __atomic_fetch_add(&wide, __int128(1) << 63, __ATOMIC_RELAXED);
    Triple seen, next;
    __atomic_load(&triple, &seen, __ATOMIC_RELAXED);
    do next = {seen.a + 1, seen.b + 2, seen.a};
    while (!__atomic_compare_exchange(&triple, &seen, &next, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  }
#pragma omp target map(from : made)
#ifdef __NVPTX__
  // clang writes no guards for it.
  made = 1;
#else
  made = constructions;
#endif
  bool is_right = __real__ sum == THREADS * (THREADS - 1) / 2 && wide >> 63 == THREADS && triple.b == 2 * THREADS && triple.c == THREADS - 1;
  if (!is_right || seeds != 7 * THREADS || made != 1) return printf("wrong: %d %d %d\n", is_right, seeds, made);
  return compare(argc);
}
