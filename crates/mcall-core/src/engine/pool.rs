//! The warm servers.

use std::cell::RefCell;
use std::rc::Rc;

use tokio::sync::{Notify, watch};

use super::job::Job;
use super::key::Key;
use super::slot::{Lease, Purpose, Slot};
use crate::transport::Fault;
use crate::{Error, Kind, json};

/// Instances of one server. A variable that changes with every command must not fill the machine.
const MAX_SIBLINGS: usize = 16;

#[derive(Default)]
pub struct Pool {
    /// Oldest first. A slot stays until its processes have ended.
    slots: RefCell<Vec<Rc<Slot>>>,
    closed: watch::Sender<bool>,
    /// Signalled when a slot has gone.
    pub shrunk: Notify,
}

impl Pool {
    pub fn is_empty(&self) -> bool {
        self.slots.borrow().is_empty()
    }

    /// The instance that a fresh start would give this job. It may still be starting.
    pub(super) fn lease(self: &Rc<Self>, job: &Job, purpose: Purpose) -> Result<Lease, Fault> {
        if *self.closed.borrow() {
            let error = Error::new(
                Kind::Unreachable,
                "daemon_stopping",
                "the daemon is stopping, so nothing was sent",
            );
            return Err(error.suggest("run the command again").into());
        }
        let key = &job.resolved.key;
        let warm = self.slots.borrow().iter().find(|slot| slot.is_open() && slot.key.matches(key)).cloned();
        let slot = match warm {
            Some(slot) if slot.is_fit() => slot,
            Some(unfit) => {
                if let Some(reason) = unfit.state_lost_because() {
                    job.warn(format!(
                        "{} was started again, without its earlier state: {reason}",
                        job.server().name
                    ));
                }
                unfit.retire();
                self.open(job)
            }
            None => {
                self.make_room(job, purpose);
                self.open(job)
            }
        };
        Ok(Lease::new(slot, purpose, job.settings.linger))
    }

    fn make_room(&self, job: &Job, purpose: Purpose) {
        let key = &job.resolved.key;
        let siblings: Vec<_> =
            self.siblings(key).into_iter().filter(|slot| slot.is_open() && slot.is_fit()).collect();
        if let Some(warm) =
            siblings.last().filter(|_| purpose != Purpose::Survey && job.server().program.is_some())
        {
            job.warn(format!(
                "started a second instance of {}: {}",
                job.server().name,
                key.difference(&warm.key)
            ));
        }
        if siblings.len() >= MAX_SIBLINGS {
            siblings
                .iter()
                .filter(|slot| slot.is_idle())
                .min_by_key(|slot| slot.expiry())
                .inspect(|slot| slot.retire());
        }
    }

    fn open(self: &Rc<Self>, job: &Job) -> Rc<Slot> {
        // A predecessor may still hold a port or a lock that the new one needs.
        let leaving = self.siblings(&job.resolved.key).into_iter().filter(|slot| slot.is_leaving()).collect();
        let slot = Slot::new(job);
        self.slots.borrow_mut().push(Rc::clone(&slot));
        let (pool, kept) = (Rc::clone(self), Rc::clone(&slot));
        tokio::task::spawn_local(async move {
            kept.keep(leaving).await;
            pool.slots.borrow_mut().retain(|slot| !Rc::ptr_eq(slot, &kept));
            pool.shrunk.notify_one();
        });
        slot
    }

    pub(super) fn siblings(&self, key: &Key) -> Vec<Rc<Slot>> {
        self.slots.borrow().iter().filter(|slot| slot.key.is_sibling(key)).cloned().collect()
    }

    pub async fn close(&self) {
        self.closed.send_replace(true);
        let slots = self.slots.borrow().clone();
        stop_all(slots).await;
    }

    /// Resolves once [`Self::close`] has been called.
    pub async fn closing(&self) {
        // The sender is `self`, so the channel stays open.
        let _ = self.closed.subscribe().wait_for(|closed| *closed).await;
    }

    pub(super) fn status(&self) -> String {
        json::array(
            self.slots
                .borrow()
                .iter()
                .filter(|slot| slot.is_open() && slot.is_fit())
                .map(|slot| slot.status()),
        )
    }
}

pub(super) async fn stop_all(slots: Vec<Rc<Slot>>) {
    slots.iter().for_each(|slot| slot.stop());
    for slot in slots {
        slot.gone().await;
    }
}
