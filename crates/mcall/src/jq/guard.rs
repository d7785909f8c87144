//! Stops a filter that would overflow the stack or never end. Either would cost the result of a call that has run.
//!
//! jaq has no limits of its own, but asks for its table of terms at every step, so that is where they are checked.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use jaq_core::data::HasLut;
use jaq_core::{Ctx, DataT, Lut, Vars};
use jaq_json::Val;

use crate::terminal::interrupt;

/// Half of the main thread's stack.
const MOST_STACK: usize = if cfg!(windows) { 512 << 10 } else { 4 << 20 };
/// After Ctrl-C a batch still filters the lines of its last calls, so only a long run is cut.
const PATIENT_STEPS: u64 = 1 << 20;

pub struct Guarded;

impl DataT for Guarded {
    type V<'a> = Val;
    type Data<'a> = &'a Guard<'a>;
}

pub struct Guard<'a> {
    terms: &'a Lut<Guarded>,
    steps: Cell<u64>,
}

struct Stop(&'static str);

/// Gives `run` a context for the filter that has these terms. The error is why it was stopped.
pub fn guarded<T>(terms: &Lut<Guarded>, run: impl FnOnce(Ctx<'_, Guarded>) -> T) -> Result<T, &'static str> {
    let guard = Guard { terms, steps: Cell::new(0) };
    panic::catch_unwind(AssertUnwindSafe(|| run(Ctx::new(&guard, Vars::new([])))))
        .map_err(|cause| cause.downcast_ref::<Stop>().map_or("jaq has a fault", |stop| stop.0))
}

impl<'a> HasLut<'a, Guarded> for &'a Guard<'a> {
    fn lut(&self) -> &'a Lut<Guarded> {
        let steps = self.steps.replace(self.steps.get() + 1);
        // The guard lies on the stack where the run began.
        if std::ptr::from_ref(*self).addr().abs_diff((&raw const steps).addr()) > MOST_STACK {
            stop("it recurses too deeply");
        }
        if steps > PATIENT_STEPS && interrupt::happened() {
            stop("it was interrupted");
        }
        self.terms
    }
}

/// Unlike a panic, this prints nothing; unlike an error, `try` cannot catch it.
#[cold]
fn stop(cause: &'static str) -> ! {
    panic::resume_unwind(Box::new(Stop(cause)))
}
