//! Which launches the program has ordered, by queues, events and waits.
//!
//! Only a launch that the host has not yet waited for can race with a new one. So what a command
//! comes after, its *past*, is a set of those. Where that is in doubt, it is taken to be larger.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use kiln_checker::Ticket;

/// An older launch is forgotten.
const MOST_OPEN: usize = 64;

/// The numbers of launches and gates.
pub type Past = BTreeSet<u64>;

/// Queues, events and contexts are named by their handles.
#[derive(Default)]
pub struct Order {
    count: u64,
    open: BTreeMap<u64, Arc<Ticket>>,
    /// The user events that are not set. What the host waits for until then is in their past too.
    gates: HashMap<usize, u64>,
    events: HashMap<usize, Past>,
    queues: HashMap<usize, Queue>,
    /// How many queues have been made in each context.
    contexts: HashMap<usize, usize>,
    /// The program uses an extension's commands, which go past the observer.
    pub is_blind: bool,
}

#[derive(Default)]
struct Queue {
    context: usize,
    /// The past of the next command, and that of one which waits for all before it.
    next: Past,
    all: Past,
}

/// How a command stands in its queue.
#[derive(Clone, Copy)]
pub struct Standing {
    pub waits_for_all: bool,
    pub holds_back_all: bool,
}

impl Order {
    pub fn add_queue(&mut self, queue: usize, context: usize) {
        *self.contexts.entry(context).or_default() += 1;
        self.queues.insert(
            queue,
            Queue {
                context,
                ..Queue::default()
            },
        );
    }

    pub fn has_siblings(&self, queue: usize) -> bool {
        (self.queues.get(&queue)).is_some_and(|queue| self.contexts.get(&queue.context) > Some(&1))
    }

    pub fn add_gate(&mut self, event: usize) {
        self.count += 1;
        self.gates.insert(event, self.count);
        self.events.insert(event, [self.count].into());
    }

    pub fn open_gate(&mut self, event: usize) {
        self.gates.remove(&event);
    }

    pub fn is_gated(&self, past: &Past) -> bool {
        self.gates.values().any(|gate| past.contains(gate))
    }

    pub fn past_of(
        &self,
        queue: usize,
        after: impl Iterator<Item = usize>,
        standing: Standing,
    ) -> Past {
        let queue = self.queues.get(&queue).map(|it| {
            if standing.waits_for_all {
                &it.all
            } else {
                &it.next
            }
        });
        let pasts = after
            .filter_map(|event| self.events.get(&event))
            .chain(queue);
        let matters = |number: &u64| {
            self.open.contains_key(number) || self.gates.values().any(|gate| gate == number)
        };
        pasts.flatten().copied().filter(matters).collect()
    }

    /// The launches that one with this past is not ordered with.
    pub fn rivals(&self, past: &Past) -> Vec<Arc<Ticket>> {
        let is_known = !self.is_blind && !self.is_gated(past);
        let others = self
            .open
            .iter()
            .filter(|(number, _)| is_known && !past.contains(number));
        others.map(|(_, ticket)| Arc::clone(ticket)).collect()
    }

    pub fn add_launch(&mut self, ticket: Arc<Ticket>, past: &mut Past) {
        self.count += 1;
        self.open.insert(self.count, ticket);
        past.insert(self.count);
        if self.open.len() > MOST_OPEN {
            self.open.pop_first();
        }
    }

    pub fn add_command(
        &mut self,
        queue: usize,
        past: Past,
        standing: Standing,
        event: Option<usize>,
    ) {
        let queue = self.queues.entry(queue).or_default();
        let oldest = self.open.keys().chain(self.gates.values()).min().copied();
        for (set, grows) in [
            (&mut queue.all, true),
            (&mut queue.next, standing.holds_back_all),
        ] {
            set.extend(past.iter().filter(|_| grows));
            set.retain(|number| oldest.is_some_and(|oldest| oldest <= *number));
        }
        self.events.extend(event.map(|event| (event, past)));
    }

    /// The host has waited for these, so they come before all that it does next.
    pub fn close(&mut self, past: &Past) {
        self.open.retain(|number, _| !past.contains(number));
    }

    pub fn close_event(&mut self, event: usize) {
        if !self.gates.contains_key(&event)
            && let Some(past) = self.events.get(&event).cloned()
        {
            self.close(&past);
        }
    }
}
