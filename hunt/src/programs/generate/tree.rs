//! The notation of idioms: a tree in prefix order, where `|` offers a choice of opcodes or of leaves.

use mirtv_ir::Op;

pub(super) enum Tree {
    Leaf(Vec<&'static str>),
    Node(Vec<Op>, Vec<Tree>),
}

impl Tree {
    pub(super) fn of(idiom: &'static str) -> Tree {
        let mut words = idiom.split(' ');
        let tree = Tree::read(&mut words);
        assert_eq!(words.next(), None, "`{idiom}` is more than one tree");
        tree
    }

    fn read(words: &mut impl Iterator<Item = &'static str>) -> Tree {
        let choices: Vec<&str> = words.next().expect("an idiom is complete").split('|').collect();
        let ops: Vec<Op> =
            choices.iter().filter_map(|word| Op::from_name(&format!("G_{}", word.to_uppercase()))).collect();
        let Some(op) = ops.first() else { return Tree::Leaf(choices) };
        // An opcode with any number of operands has none in the notation: the generator supplies them.
        let (_, operands) = op.signature().split_once('=').unwrap_or_default();
        let count = if operands.ends_with('+') { 0 } else { operands.bytes().filter(u8::is_ascii_digit).count() };
        Tree::Node(ops, (0..count).map(|_| Tree::read(words)).collect())
    }

    pub(super) fn has(&self, op: Op) -> bool {
        matches!(self, Tree::Node(ops, children) if ops[0] == op || children.iter().any(|child| child.has(op)))
    }

    /// Whether each node has a choice that is allowed.
    pub(super) fn uses_only(&self, allows: &dyn Fn(Op) -> bool) -> bool {
        match self {
            Tree::Leaf(_) => true,
            Tree::Node(ops, children) => {
                ops.iter().any(|&op| allows(op)) && children.iter().all(|child| child.uses_only(allows))
            }
        }
    }
}
