//! Threads that are kept between tasks: starting one costs as much as a call.

use std::sync::Mutex;
use std::sync::mpsc::{self, SyncSender};
use std::thread::Scope;

use mcall_core::sync::locked;

const MOST_IDLE: usize = 16;

type Task<'a> = Box<dyn FnOnce() + Send + 'a>;

/// The way to each idle thread; `None` once they are dismissed.
pub struct Crew<'a>(Mutex<Option<Vec<SyncSender<Task<'a>>>>>);

impl<'a> Crew<'a> {
    pub fn new() -> Self {
        Self(Mutex::new(Some(Vec::new())))
    }

    /// Starts a task at once, however many others run.
    pub fn run<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>, task: impl FnOnce() + Send + 'a) {
        let idle = locked(&self.0).as_mut().and_then(Vec::pop);
        match idle {
            Some(thread) => thread.send(Box::new(task)).expect("an idle thread waits for its task"),
            None => drop(scope.spawn(move || {
                task();
                std::iter::from_fn(|| self.next_task()).for_each(|task| task());
            })),
        }
    }

    /// Lets each thread end after its task.
    pub fn dismiss(&self) {
        locked(&self.0).take();
    }

    fn next_task(&self) -> Option<Task<'a>> {
        let (sender, receiver) = mpsc::sync_channel(1);
        locked(&self.0).as_mut().filter(|idle| idle.len() < MOST_IDLE)?.push(sender);
        receiver.recv().ok()
    }
}
