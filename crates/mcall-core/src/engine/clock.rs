//! The time limits of one request.

use std::cell::Cell;
use std::time::Duration;

use tokio::time::Instant;

use super::Options;
use super::context::Settings;

/// Stands for no limit, and is far from overflowing an `Instant`.
pub const FOREVER: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
const IDLE: Duration = Duration::from_secs(120);
const IDLE_WHEN_STREAMING: Duration = Duration::from_secs(300);
const CEILING: Duration = Duration::from_secs(3600);

/// The moment when a limit that starts now runs out. Zero means no limit.
pub fn after(limit: Duration) -> Instant {
    Instant::now() + effective(limit)
}

fn effective(limit: Duration) -> Duration {
    if limit.is_zero() { FOREVER } else { limit.min(FOREVER) }
}

pub struct Clock {
    /// The caller's own limit, which covers connecting too.
    overall: Option<Duration>,
    /// The limit on the work itself.
    ceiling: Duration,
    /// The longest silence; none under a hard limit.
    idle: Option<Duration>,
    began: Cell<Instant>,
    work_began: Cell<Instant>,
    last_progress: Cell<Instant>,
}

impl Clock {
    pub fn new(options: &Options, settings: &Settings, of_entry: Option<Duration>) -> Self {
        let overall = options.timeout.or(settings.timeout).map(effective);
        let hard = overall.or(of_entry.map(effective));
        let idle =
            settings.idle_timeout.map_or(if options.stream { IDLE_WHEN_STREAMING } else { IDLE }, effective);
        let now = || Cell::new(Instant::now());
        let (began, work_began, last_progress) = (now(), now(), now());
        Self {
            overall,
            ceiling: hard.unwrap_or(CEILING),
            idle: hard.is_none().then_some(idle),
            began,
            work_began,
            last_progress,
        }
    }

    pub fn restart(&self) {
        self.began.set(Instant::now());
    }

    pub fn begin_work(&self) {
        self.work_began.set(Instant::now());
        self.note_progress();
    }

    pub fn note_progress(&self) {
        self.last_progress.set(Instant::now());
    }

    /// Time that a question spent with the user is not the server's.
    pub fn discount(&self, waited: Duration) {
        self.began.set(self.began.get() + waited);
        self.work_began.set(self.work_began.get() + waited);
        self.note_progress();
    }

    /// The caller's deadline, with the limit that sets it.
    pub fn overall_deadline(&self) -> Option<(Instant, Duration)> {
        self.overall.map(|limit| (self.began.get() + limit, limit))
    }

    /// The nearest deadline of running work, with the limit that sets it.
    pub fn work_deadline(&self) -> (Instant, Duration) {
        let ceiling = (self.work_began.get() + self.ceiling, self.ceiling);
        let idle = self.idle.map(|limit| (self.last_progress.get() + limit, limit));
        [idle, self.overall_deadline()].into_iter().flatten().fold(ceiling, Ord::min)
    }

    /// The limit on one page of a list.
    pub fn page_limit(&self, startup_timeout: Duration) -> Duration {
        self.overall.unwrap_or(effective(startup_timeout).min(self.idle.unwrap_or(self.ceiling)))
    }
}
