// Tasks, which run at once.
#include "shapes.h"

struct Counted {
  int *alive;
  explicit Counted(int *alive) : alive(alive) { ++*alive; }
  Counted(const Counted &other) : Counted(other.alive) {}
  ~Counted() { --*alive; }
};

static int fibonacci(int n) {
  if (n < 2) return n;
  int a, b;
#pragma omp task shared(a)
  a = fibonacci(n - 1);
#pragma omp task shared(b) if (n % 2)
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

static void run_tasks() {
  EXPECT(fibonacci(6) == 8);

  int alive = 0, steps = 0;
  {
    Counted counted(&alive);
#pragma omp task untied firstprivate(counted) shared(steps) depend(out : steps)
    {
      steps++;
#pragma omp taskyield
      steps += *counted.alive;
    }
#pragma omp taskwait depend(in : steps)
  }
  EXPECT(steps == 3 && alive == 0);

#pragma omp task final(true)
#pragma omp task
  EXPECT(omp_in_final() && omp_in_explicit_task());
  EXPECT(!omp_in_final() && !omp_in_explicit_task());

  int tasks = 0, is_new = true, last = 0, sum = 0;
#pragma omp taskloop num_tasks(4) firstprivate(is_new) shared(tasks) lastprivate(last) reduction(+ : sum)
  for (int n = 30; n > 0; n -= 3) tasks += is_new, is_new = false, last = n, sum += n;
  EXPECT(tasks == 4 && last == 3 && sum == 165);
#pragma omp taskloop grainsize(4) firstprivate(is_new) shared(tasks)
  for (int n = 0; n < 13; n++) tasks += is_new, is_new = false;
  EXPECT(tasks == 4 + 3);

#pragma omp taskgroup task_reduction(+ : sum)
  for (int n = 0; n < 5; n++)
#pragma omp task in_reduction(+ : sum)
    sum += n;
  EXPECT(sum == 175);
}

int main() {
#pragma omp target
  run_tasks();
  report("in the main thread", 1);
#pragma omp target parallel num_threads(33)
  run_tasks();
  report("in a team", 33);
  return passed();
}
