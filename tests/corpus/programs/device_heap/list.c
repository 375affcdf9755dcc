#include "list.h"
#include "check.h"

#pragma omp declare target
static struct node {
  struct node *next;
  int digit;
} *head;

int push(int digit) {
  struct node *node = malloc(sizeof *node);
  if (!node) return 0;
  *node = (struct node){head, digit};
  head = node;
  return 1;
}

int drain_into_digits(void) {
  int digits = 0;
  for (struct node *node; (node = head); free(node)) {
    digits = 10 * digits + node->digit;
    head = node->next;
  }
  return digits;
}
#pragma omp end declare target

int push_elsewhere(int digit) { return ON_DEVICE(push(digit)); }
