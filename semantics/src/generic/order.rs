//! The orderings and scopes of atomic accesses and fences, and which is at least as strong as which.

use mirtv_ir::{Inst, MemOperand, Name};

#[derive(Clone)]
pub(crate) struct Order {
    /// On success and on failure. They differ only for a compare and exchange.
    orderings: [Ordering; 2],
    scope: Scope,
    is_volatile: bool,
    /// No pass merges or drops the access of a routine, so it may stand for a volatile one.
    is_of_routine: bool,
}

/// A set of guarantees.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ordering(u8);

#[derive(Clone, PartialEq, Eq)]
enum Scope {
    Thread,
    /// One of the target's own, by its name or its number.
    Other(Name),
    System,
}

impl Ordering {
    const UNORDERED: Ordering = Ordering(0b0000);
    pub(crate) const MONOTONIC: Ordering = Ordering(0b0001);
    pub(crate) const ACQUIRE: Ordering = Ordering(0b0011);
    pub(crate) const RELEASE: Ordering = Ordering(0b0101);
    pub(crate) const ACQ_REL: Ordering = Ordering(0b0111);
    pub(crate) const SEQ_CST: Ordering = Ordering(0b1111);

    fn from_word(word: &str) -> Option<Ordering> {
        Some(match word {
            "unordered" => Ordering::UNORDERED,
            "monotonic" => Ordering::MONOTONIC,
            "acquire" => Ordering::ACQUIRE,
            "release" => Ordering::RELEASE,
            "acq_rel" => Ordering::ACQ_REL,
            "seq_cst" => Ordering::SEQ_CST,
            _ => return None,
        })
    }

    fn includes(self, other: Ordering) -> bool {
        self.0 & other.0 == other.0
    }
}

impl Order {
    /// It is for all threads.
    pub(crate) fn of_routine(ordering: Ordering) -> Order {
        Order { orderings: [ordering; 2], scope: Scope::System, is_volatile: false, is_of_routine: true }
    }

    /// That of an intrinsic which is atomic by its name. It orders nothing else, and has a scope like no other.
    pub(crate) fn of_intrinsic(operand: &MemOperand) -> Order {
        let (scope, is_volatile) = (Scope::Other("intrinsic".into()), operand.volatile);
        Order { orderings: [Ordering::MONOTONIC; 2], scope, is_volatile, is_of_routine: false }
    }

    /// `None` if the access is not atomic.
    pub(crate) fn of_access(operand: &MemOperand) -> Option<Order> {
        let text = operand.atomic.as_deref()?;
        let (scope, words) = match text.strip_prefix("syncscope(").and_then(|rest| rest.rsplit_once(')')) {
            None => (Scope::System, text),
            Some(("\"singlethread\"", words)) => (Scope::Thread, words),
            Some((name, words)) => (Scope::Other(name.into()), words),
        };
        let orderings = match words.split_whitespace().map(Ordering::from_word).collect::<Option<Vec<_>>>()?[..] {
            // What fails stores nothing, and so releases nothing.
            [Ordering::RELEASE] => [Ordering::RELEASE, Ordering::MONOTONIC],
            [Ordering::ACQ_REL] => [Ordering::ACQ_REL, Ordering::ACQUIRE],
            [only] => [only; 2],
            [success, failure] => [success, failure],
            _ => return None,
        };
        Some(Order { orderings, scope, is_volatile: operand.volatile, is_of_routine: false })
    }

    /// By the numbers of LLVM's `AtomicOrdering` and `SyncScope`.
    pub(crate) fn of_fence(ordering: i64, scope: i64) -> Option<Order> {
        let ordering = match ordering {
            4 => Ordering::ACQUIRE,
            5 => Ordering::RELEASE,
            6 => Ordering::ACQ_REL,
            7 => Ordering::SEQ_CST,
            _ => return None,
        };
        let scope = match scope {
            0 => Scope::Thread,
            1 => Scope::System,
            number => Scope::Other(number.to_string().into()),
        };
        Some(Order { orderings: [ordering; 2], scope, is_volatile: false, is_of_routine: false })
    }

    /// That of a fence for all threads.
    pub(crate) fn of_barrier(ordering: Ordering) -> Order {
        Order { is_of_routine: false, ..Order::of_routine(ordering) }
    }

    /// That of an instruction which only keeps the compiler from moving accesses past it.
    pub(crate) fn of_compiler_barrier() -> Order {
        Order { scope: Scope::Thread, ..Order::of_barrier(Ordering::SEQ_CST) }
    }

    /// What is left of it on an instruction that guarantees no more than `strength`.
    pub(crate) fn limited_to(self, strength: Ordering) -> Order {
        // Within one thread, any instruction keeps its order.
        if self.scope == Scope::Thread {
            return self;
        }
        Order { orderings: self.orderings.map(|ordering| Ordering(ordering.0 & strength.0)), ..self }
    }

    /// That of an instruction's atomic memory operand.
    pub(crate) fn of(inst: &Inst) -> Option<Order> {
        inst.memory.iter().find_map(Order::of_access)
    }

    pub(crate) fn is_unordered(&self) -> bool {
        self.orderings[0] == Ordering::UNORDERED
    }

    /// Whether it orders no other access. A volatile one may stop the machine, as a call may.
    pub(crate) fn is_relaxed(&self) -> bool {
        !self.is_volatile && self.orderings.iter().all(|&ordering| Ordering::MONOTONIC.includes(ordering))
    }

    /// Whether it gives all the guarantees of `other`, for all its threads.
    pub(crate) fn includes(&self, other: &Order) -> bool {
        let has_scope = self.scope == other.scope || self.scope == Scope::System || other.scope == Scope::Thread;
        let has_orderings = self.orderings.iter().zip(other.orderings).all(|(ours, theirs)| ours.includes(theirs));
        has_scope && has_orderings && (self.is_volatile || self.is_of_routine || !other.is_volatile)
    }

    /// Whether one of the two scopes may lie inside the other, though that is not known here.
    pub(crate) fn has_unclear_scope(&self, other: &Order) -> bool {
        matches!((&self.scope, &other.scope), (Scope::Other(ours), Scope::Other(theirs)) if ours != theirs)
    }
}
