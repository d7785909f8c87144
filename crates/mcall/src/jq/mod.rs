//! `--jq`, on jaq. A filter sees its input and nothing else: no environment, files or standard input.

mod guard;

use std::fmt::Write;

use jaq_core::load::{self, Arena, File, Loader};
use jaq_core::native::{Fun, bome, run, v};
use jaq_core::{Compiler, Exn};
use jaq_json::Val;
use mcall_core::transport::MAX_MESSAGE;
use mcall_core::{Error, Kind, Result, json, text};

use self::guard::{Guarded, guarded};
use crate::terminal::{interrupt, report};

const DEFINITIONS: &str = include_str!("definitions.jq");

/// Boxed, so that a command without a filter carries one pointer.
pub struct Filter(Box<jaq_core::Filter<Guarded>>);

impl Filter {
    #[cold]
    pub fn compile(source: &str) -> Result<Self> {
        let own = load::parse(DEFINITIONS, |parser| parser.defs()).expect("our definitions are valid");
        let definitions = jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs()).chain(own);
        let arena = Arena::default();
        let modules = Loader::new(definitions)
            .load(&arena, File { code: source, path: () })
            .and_then(|modules| load::import(&modules, |_| Err(String::new())).map(|()| modules))
            .map_err(|errors| invalid(errors.first().map(|(_, error)| syntax_fault(error))))?;
        let compiled = Compiler::default().with_funs(functions()).compile(modules).map_err(|errors| {
            let first = errors.iter().flat_map(|(_, undefined)| undefined).next();
            invalid(first.map(|(name, kind)| format!("there is no {} {name}", kind.as_str())))
        })?;
        Ok(Self(Box::new(compiled)))
    }

    /// The filter's outputs, each ended by a newline; strings are bare.
    pub fn apply(&self, json: &str) -> Result<String> {
        let input = parse(json).map_err(failed)?;
        let printed = guarded(&self.0.lut, |context| print_all(self.0.id.run((context, input))));
        printed.unwrap_or_else(|cause| Err(failed(cause.into())))
    }
}

fn print_all(outputs: jaq_core::ValXs<'_, Val>) -> Result<String> {
    let mut printed = String::new();
    for output in outputs {
        match output.map_err(Exn::get_err) {
            Ok(value) => print(&value, &mut printed)?,
            Err(Ok(error)) => return Err(failed(bare(&error.into_val()))),
            Err(Err(halt)) => match halt.get_halt() {
                Ok(status) if status != 0 => return Err(failed(format!("it halted with status {status}"))),
                _ => break,
            },
        }
        if printed.len() > MAX_MESSAGE {
            return Err(failed("its output is past the limit of 256 MiB".into()));
        }
        // A built-in source, such as `range`, takes no steps that the guard could count.
        if printed.len() > 1 << 20 && interrupt::happened() {
            return Err(failed("it was interrupted".into()));
        }
    }
    Ok(printed)
}

/// jaq's functions without `env`, which holds secrets, and with ours in place of three.
fn functions() -> impl Iterator<Item = Fun<Guarded>> {
    fn show<'a>(value: &Val) -> jaq_core::ValXs<'a, Val> {
        report::note(&bare(value));
        Box::new(std::iter::empty())
    }

    let own = [
        run::<Guarded>(("fromjson", v(0), |(_, value)| {
            let parsed = match value {
                Val::TStr(_) => parse(&bare(&value)),
                _ => Err(format!("{value} is not a string")),
            };
            bome(parsed.map_err(jaq_core::Error::str))
        })),
        run::<Guarded>(("debug_empty", v(0), |(_, value)| show(&value))),
        run::<Guarded>(("stderr_empty", v(0), |(_, value)| show(&value))),
    ];
    let theirs = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
    theirs
        .filter(|(name, ..)| !matches!(*name, "env" | "fromjson" | "debug_empty" | "stderr_empty"))
        .chain(own)
}

fn parse(json: &str) -> Result<Val, String> {
    // jaq's parser recurses without a limit.
    if json::too_deep(json) {
        return Err(format!("the value nests deeper than {} levels", json::MAX_DEPTH));
    }
    jaq_json::read::parse_single(json::mend_surrogates(json).as_bytes())
        .map_err(|error| format!("{:?} is not JSON: {error}", text::clip(json, 80)))
}

fn print(value: &Val, printed: &mut String) -> Result<()> {
    let shown = bare(value);
    // jaq has values that JSON lacks: NaN, infinities, bytes, and keys that are no strings.
    if !matches!(value, Val::TStr(_)) && json::checked(&shown).is_err() {
        return Err(failed(format!("its output is not JSON: {shown}")));
    }
    let _ = writeln!(printed, "{shown}");
    Ok(())
}

fn bare(value: &Val) -> String {
    match value {
        Val::TStr(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        other => other.to_string(),
    }
}

fn syntax_fault(error: &load::Error<&str>) -> String {
    let fault = match error {
        load::Error::Io(_) => return "it cannot import files".into(),
        load::Error::Lex(faults) => faults.first().map(|(expected, rest)| (expected.as_str(), *rest)),
        load::Error::Parse(faults) => faults.first().map(|(expected, rest)| (expected.as_str(), *rest)),
    };
    match fault.unwrap_or(("a filter", "")) {
        (expected, "") => format!("expected {expected} at its end"),
        (expected, rest) => format!("expected {expected} at {:?}", text::clip(rest, 40)),
    }
}

fn invalid(cause: Option<String>) -> Error {
    let message =
        format!("the --jq filter does not compile, so nothing was called: {}", cause.unwrap_or_default());
    Error::usage("invalid_filter", message).suggest("correct it, in single quotes: --jq '.items[].name'")
}

fn failed(cause: String) -> Error {
    Error::new(Kind::Output, "filter_failed", format!("the --jq filter failed: {}", text::clip(&cause, 300)))
        .suggest("see the whole value with -f json")
}
