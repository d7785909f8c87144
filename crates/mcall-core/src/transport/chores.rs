//! Work that must finish before a connection counts as closed: a cancellation, the end of a process tree.

use tokio::sync::watch;

#[derive(Clone, Default)]
pub struct Chores(watch::Sender<usize>);

impl Chores {
    /// `chore` must bound its own time.
    pub fn spawn(&self, chore: impl Future<Output = ()> + 'static) {
        struct Running(watch::Sender<usize>);

        impl Drop for Running {
            fn drop(&mut self) {
                self.0.send_modify(|count| *count -= 1);
            }
        }

        self.0.send_modify(|count| *count += 1);
        let running = Running(self.0.clone());
        tokio::task::spawn_local(async move {
            chore.await;
            drop(running);
        });
    }

    pub async fn done(&self) {
        // The sender is `self`, so the channel stays open.
        let _ = self.0.subscribe().wait_for(|count| *count == 0).await;
    }
}
