//! Use lists, copies, dominance and the rewrite driver, through their interfaces.

use kiln_ir::{Builder, DominatorTree, Module, Op, OpHandle, Rewriter, ValueMap, Verified};
use kiln_ir::{rewrite_greedily, verify};

use crate::parse;
use crate::toy::{Add, Func, Scope, Use};

const SUM: &str = "toy.func @f {
^bb0(%a: i32, %b: i32):
  toy.scope {
    %sum = toy.add %a, %b : i32
    toy.use(%sum, %a)
  }
  toy.end
}";

fn all<T: OpHandle>(m: &Module) -> Vec<T> {
    let ops = m.nested_ops(m.root()).into_iter();
    ops.filter_map(|op| m.cast(op)).collect()
}

#[test]
fn use_lists_follow_edits() {
    let m = &mut parse(SUM).unwrap();
    let add = all::<Add>(m)[0];
    let (a, b, sum) = (add.lhs(m), add.rhs(m), add.result(m));
    let counts = |m: &Module| [a, b, sum].map(|value| m.uses(value).count());
    assert_eq!(counts(m), [2, 1, 1]);
    m.set_operand(add.0, 0, b);
    assert_eq!(counts(m), [1, 2, 1]);
    m.replace_all_uses(sum, a);
    assert_eq!(counts(m), [2, 2, 0]);
    assert!(m.is_dead(add.0));
    m.erase(all::<Scope>(m)[0].0);
    assert!(m.is_erased(add.0) && !m.is_used(a) && !m.is_used(b));
    verify(m).unwrap();
}

#[test]
fn a_copy_has_its_own_values_and_takes_others_from_the_map() {
    let m = &mut parse(SUM).unwrap();
    let (scope, add) = (all::<Scope>(m)[0], all::<Add>(m)[0]);
    let (a, b) = (add.lhs(m), add.rhs(m));
    let mut map = ValueMap::from_iter([(a, b)]);
    Builder::before(m, scope.0).clone_op(scope.0, &mut map);
    let (copy, user) = (all::<Add>(m)[0], all::<Use>(m)[0]);
    assert_eq!(map[&add.result(m)], copy.result(m));
    assert_eq!(m.operands(copy.0), [b, b]);
    assert_eq!(m.operands(user.0), [copy.result(m), b]);
    assert_eq!(m.operands(add.0), [a, b]);
    verify(m).unwrap();
}

#[test]
fn an_edit_that_breaks_a_module_keeps_it_from_back_ends() {
    let mut m = Verified::new(parse(SUM).unwrap()).unwrap().into_module();
    let add = all::<Add>(&m)[0];
    m.set_operand(add.0, 0, add.result(&m));
    let error = Verified::new(m).err().unwrap().to_string();
    assert!(error.contains("operand #0 does not dominate"), "{error}");
}

#[test]
fn patterns_that_undo_each_other_end() {
    let m = &mut parse(SUM).unwrap();
    let swap = |r: &mut Rewriter, op: Op| {
        let Some(add) = r.cast::<Add>(op) else {
            return false;
        };
        let swapped = [add.rhs(r), add.lhs(r)];
        r.set_operands(op, &swapped);
        true
    };
    assert!(rewrite_greedily(m, m.root(), &[&swap]));
    verify(m).unwrap();
}

/// By the definition: with a dominator taken out, no path leads to the block.
#[test]
fn dominance_is_right_in_every_graph_of_four_blocks() {
    for code in 0..3_usize.pow(8) {
        let successors =
            |block: u32| [0, 1].map(|side| 1 + code / 3_usize.pow(2 * block + side) % 3);
        let successors = [0, 1, 2, 3].map(successors);
        // The order of a fork's two sides would only give each graph many times.
        if successors.iter().any(|[left, right]| left > right) {
            continue;
        }
        let mut text = String::from("toy.func @f {\n");
        for (block, [left, right]) in successors.iter().enumerate() {
            text += &format!("^bb{block}: toy.fork ^bb{left}, ^bb{right}\n");
        }
        let m = &parse(&(text + "}")).unwrap();
        let body = all::<Func>(m)[0].body(m);
        let (tree, blocks) = (DominatorTree::new(m, body), m.blocks(body));
        let reached_without = |gone: Option<usize>| {
            let (mut reached, mut pending) = ([false; 4], vec![0]);
            while let Some(block) = pending.pop() {
                if Some(block) != gone && !std::mem::replace(&mut reached[block], true) {
                    pending.extend(successors[block]);
                }
            }
            reached
        };
        for (later, is_reached) in reached_without(None).into_iter().enumerate() {
            assert_eq!(tree.is_reachable(blocks[later]), is_reached, "{m}");
            for earlier in (0..4).filter(|_| is_reached) {
                let dominates = !reached_without(Some(earlier))[later];
                assert_eq!(
                    tree.dominates(blocks[earlier], blocks[later]),
                    dominates,
                    "{m}"
                );
            }
        }
    }
}
