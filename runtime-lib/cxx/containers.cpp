// The functions of std::list, std::map and std::set that libstdc++ keeps out of its headers.
// Provides: _ZNSt8__detail15_List_node_base* _ZSt18_Rb_tree_*crement* _ZSt29_Rb_tree_insert_and_rebalance*
// Provides: _ZSt28_Rb_tree_rebalance_for_erase*
#include "../base/basics.h"

namespace std {
namespace __detail {

// A ring, of which the list itself is one node.
struct _List_node_base {
  using Node = _List_node_base;
  Node *next, *previous;

  [[clang::internal_linkage]] static void join(Node *left, Node *right) { left->next = right, right->previous = left; }
  [[clang::internal_linkage]] static void move_ring(Node &from, Node &to) {
    if (from.next == &from) join(&to, &to);
    else join(&to, from.next), join(from.previous, &to);
  }

  [[gnu::weak]] void _M_hook(Node *position), _M_unhook(), _M_transfer(Node *first, Node *end), _M_reverse();
  [[gnu::weak]] static void swap(Node &left, Node &right);
};

void _List_node_base::_M_hook(Node *position) { join(position->previous, this), join(this, position); }
void _List_node_base::_M_unhook() { join(previous, next); }

void _List_node_base::_M_transfer(Node *first, Node *end) {
  if (this == end) return;
  Node *last = end->previous;
  join(first->previous, end), join(previous, first), join(last, this);
}

void _List_node_base::_M_reverse() {
  Node *node = this;
  do {
    *node = {node->previous, node->next};
  } while ((node = node->previous) != this);
}

void _List_node_base::swap(Node &left, Node &right) {
  Node spare;
  move_ring(left, spare), move_ring(right, left), move_ring(spare, right);
}

} // namespace __detail

// A red-black tree. Its header is a red node: the header and the root are each other's parent, and the header's
// children are the first and last nodes.
struct _Rb_tree_node_base {
  enum { RED, BLACK } colour;
  _Rb_tree_node_base *parent, *child[2];
};

} // namespace std

namespace {

using Node = std::_Rb_tree_node_base;
constexpr bool LEFT = false, RIGHT = true;

bool is_red(Node *node) { return node && node->colour == Node::RED; }
bool side_of(Node *node) { return node == node->parent->child[RIGHT]; }
bool is_header(Node *node) { return is_red(node) && (!node->parent || node->parent->parent == node); }

Node *outermost(Node *node, bool side) {
  while (node->child[side]) node = node->child[side];
  return node;
}

Node *neighbour(Node *node, bool side) {
  if (is_header(node)) return node->child[!side];
  if (node->child[side]) return outermost(node->child[side], !side);
  while (!is_header(node->parent) && side_of(node) == side) node = node->parent;
  return node->parent;
}

void replace(Node *old, Node *fresh, Node &header) {
  (old == header.parent ? header.parent : old->parent->child[side_of(old)]) = fresh;
  if (fresh) fresh->parent = old->parent;
}

void adopt(Node *parent, bool side, Node *child) {
  parent->child[side] = child;
  if (child) child->parent = parent;
}

// `node` goes down on that side.
void rotate(Node *node, bool side, Node &header) {
  Node *rising = node->child[!side];
  replace(node, rising, header);
  adopt(node, !side, rising->child[side]);
  adopt(rising, side, node);
}

// The paths through that side of `parent` lack a black node.
void restore_black(Node *parent, bool side, Node &header) {
  for (; parent != &header; side = side_of(parent), parent = parent->parent) {
    if (is_red(parent->child[!side])) {
      parent->child[!side]->colour = Node::BLACK, parent->colour = Node::RED;
      rotate(parent, side, header);
    }
    Node *sibling = parent->child[!side];
    if (is_red(sibling->child[LEFT]) || is_red(sibling->child[RIGHT])) {
      if (!is_red(sibling->child[!side])) rotate(sibling, !side, header), sibling = sibling->parent;
      sibling->colour = parent->colour;
      parent->colour = sibling->child[!side]->colour = Node::BLACK;
      return rotate(parent, side, header);
    }
    sibling->colour = Node::RED;
    if (is_red(parent)) return void(parent->colour = Node::BLACK);
  }
}

} // namespace

namespace std {

[[gnu::weak]] Node *_Rb_tree_increment(Node *node) { return neighbour(node, RIGHT); }
[[gnu::weak]] Node *_Rb_tree_decrement(Node *node) { return neighbour(node, LEFT); }
[[gnu::weak]] const Node *_Rb_tree_increment(const Node *node) { return neighbour((Node *)node, RIGHT); }
[[gnu::weak]] const Node *_Rb_tree_decrement(const Node *node) { return neighbour((Node *)node, LEFT); }

[[gnu::weak]] void _Rb_tree_insert_and_rebalance(bool is_left, Node *node, Node *parent, Node &header) {
  *node = {Node::RED, parent, {}};
  if (parent == &header) header.parent = header.child[LEFT] = header.child[RIGHT] = node;
  else parent->child[!is_left] = node;
  if (parent == header.child[!is_left]) header.child[!is_left] = node;
  while (node != header.parent && is_red(node->parent)) {
    bool side = side_of(parent = node->parent);
    Node *above = parent->parent, *uncle = above->child[!side];
    above->colour = Node::RED;
    if (is_red(uncle)) {
      parent->colour = uncle->colour = Node::BLACK;
      node = above;
      continue;
    }
    if (side_of(node) != side) rotate(parent, side, header), parent = node;
    parent->colour = Node::BLACK;
    rotate(above, !side, header);
    break;
  }
  header.parent->colour = Node::BLACK;
}

[[gnu::weak]] Node *_Rb_tree_rebalance_for_erase(Node *node, Node &header) {
  if (node == header.child[LEFT]) header.child[LEFT] = neighbour(node, RIGHT);
  if (node == header.child[RIGHT]) header.child[RIGHT] = neighbour(node, LEFT);
  // A node with two children hands its place to the next, whose own place is then the one that goes.
  Node *gone = node->child[LEFT] && node->child[RIGHT] ? outermost(node->child[RIGHT], LEFT) : node;
  Node *heir = gone->child[!gone->child[LEFT]], *parent = gone->parent;
  bool side = side_of(gone), was_red = is_red(gone);
  replace(gone, heir, header);
  if (gone != node) {
    replace(node, gone, header);
    adopt(gone, LEFT, node->child[LEFT]), adopt(gone, RIGHT, node->child[RIGHT]);
    gone->colour = node->colour;
    if (parent == node) parent = gone;
  }
  if (heir) heir->colour = Node::BLACK;
  else if (!was_red) restore_black(parent, side, header);
  return node;
}

} // namespace std
