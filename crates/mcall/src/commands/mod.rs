//! One module per operation, or per family of them.

mod batch;
mod call;
mod completions;
mod configure;
mod control;
mod daemon;
mod help;
mod listing;
mod login;
mod result;
mod search;
mod serve;

pub use completions::{COMPLETE_VERB, complete};
use mcall_core::Result;

use crate::grammar::{Flag, Verb};
use crate::invocation::Invocation;

pub fn run(invocation: &mut Invocation) -> Result<()> {
    if [Flag::Help, Flag::Version, Flag::Skill].iter().any(|flag| invocation.line.flags.has(*flag)) {
        return help::flag(invocation);
    }
    match invocation.line.verb {
        Verb::Call => call::call(invocation),
        Verb::Read => call::read(invocation),
        Verb::Prompt => call::prompt(invocation),
        Verb::Answer => call::answer(invocation),
        Verb::Task => call::task(invocation),
        Verb::Overview => listing::overview(invocation),
        Verb::Tools => listing::tools(invocation),
        Verb::Describe => listing::describe(invocation),
        Verb::Schema => listing::schema(invocation),
        Verb::Grep => listing::grep(invocation),
        Verb::Resources => listing::resources(invocation),
        Verb::Prompts => listing::prompts(invocation),
        Verb::Stats => listing::stats(invocation),
        Verb::Init => listing::init(invocation),
        Verb::Search => search::search(invocation),
        Verb::Servers => configure::servers(invocation),
        Verb::ConfigPath => configure::config_path(invocation),
        Verb::Add => configure::add(invocation),
        Verb::Remove => configure::remove(invocation),
        Verb::Enable => configure::enable(invocation),
        Verb::Disable => configure::disable(invocation),
        Verb::Trust => configure::trust(invocation),
        Verb::Doctor => configure::doctor(invocation),
        Verb::Auth => login::auth(invocation),
        Verb::Logout => login::logout(invocation),
        Verb::Ping => control::ping(invocation),
        Verb::Listen => control::listen(invocation),
        Verb::Daemon => daemon::daemon(invocation),
        Verb::Restart => control::restart(invocation),
        Verb::Logs => control::logs(invocation),
        Verb::Batch => batch::batch(invocation),
        Verb::Serve => serve::serve(invocation),
        Verb::Completions => completions::completions(invocation),
        Verb::Help => help::verb(invocation),
    }
}
