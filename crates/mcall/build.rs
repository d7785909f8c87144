//! Links the release executable for a quick start on Linux, where loading shared libraries, or touching code that
//! is spread over megabytes, would each take longer than all the rest of a warm call. It stays position-independent.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const HOT_CODE: &str = "hot-code.txt";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={HOT_CODE}");
    println!("cargo::rerun-if-env-changed=MCALL_LINK_DYNAMICALLY");
    println!("cargo::rustc-check-cfg=cfg(static_glibc)");
    let is_native_glibc =
        variable("TARGET").ends_with("-linux-gnu") && variable("TARGET") == variable("HOST");
    if !is_native_glibc || variable("PROFILE") != "release" || !variable("MCALL_LINK_DYNAMICALLY").is_empty()
    {
        return Ok(());
    }
    let directory = PathBuf::from(variable("OUT_DIR"));
    if !runs_as_static_pie(&directory, "0")? {
        println!(
            "cargo::warning=there is no static C library, so mcall is linked dynamically and starts more slowly"
        );
        return Ok(());
    }
    link_statically(&directory)?;
    println!("cargo::rustc-cfg=static_glibc");
    if variable("CARGO_CFG_TARGET_ARCH") == "x86_64" {
        link_argument("-Wl,--entry=mcall_start");
    }
    // Linkers other than the default ones may know none of these.
    if variable("RUSTC_LINKER").is_empty() && !variable("CARGO_ENCODED_RUSTFLAGS").contains("link") {
        if runs_as_static_pie(&directory, "!__GLIBC_PREREQ(2, 36)")? {
            link_argument("-Wl,-z,pack-relative-relocs");
        }
        place_hot_code(&directory)?;
        // Written so, the file is cached in large pieces, as a copy of it would be, and is quicker to map.
        let mapped = "-Wl,--mmap-output-file";
        if linker_takes(&directory, mapped)? {
            link_argument(mapped);
        }
    }
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn link_argument(argument: &str) {
    println!("cargo::rustc-link-arg-bins={argument}");
}

/// Whether a C program that returns this expression links statically and succeeds.
fn runs_as_static_pie(directory: &Path, status: &str) -> io::Result<bool> {
    let (source, program) = (directory.join("probe.c"), directory.join("probe"));
    fs::write(&source, format!("#include <features.h>\nint main(void) {{ return {status}; }}"))?;
    let compiler = env::var_os("RUSTC_LINKER").unwrap_or("cc".into());
    let linked =
        Command::new(compiler).args(["-fPIE", "-static-pie", "-o"]).args([&program, &source]).output();
    Ok(linked.is_ok_and(|linked| linked.status.success())
        && Command::new(program).status().is_ok_and(|ran| ran.success()))
}

fn linker_takes(directory: &Path, argument: &str) -> io::Result<bool> {
    fs::write(directory.join("probe.rs"), "fn main() {}")?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.current_dir(directory).args(["probe.rs", &format!("-Clink-arg={argument}")]);
    Ok(rustc.output()?.status.success())
}

/// `-C target-feature=+crt-static` would do this, but no package can set it for its users, and it breaks procedural
/// macros and the Python module. So the linker is shown stand-ins for the shared libraries that rustc names.
fn link_statically(directory: &Path) -> io::Result<()> {
    for library in ["c", "m", "dl", "rt", "util", "pthread", "gcc_s"] {
        let archive = if library == "gcc_s" { "gcc_eh" } else { library };
        let script = format!("GROUP(-l:lib{archive}.a -l:libc.a -l:libgcc_eh.a -l:libgcc.a)");
        fs::write(directory.join(format!("lib{library}.so")), script)?;
    }
    link_argument(&format!("-L{}", directory.display()));
    link_argument("-static-pie");
    Ok(())
}

/// Each line of the list is a pattern for a function's symbol or for an object of the C library.
fn place_hot_code(directory: &Path) -> io::Result<()> {
    let (mut code, mut data) =
        (String::from("*crt1.o(.text) *crtbegin*.o(.text) *(.text.mcall_start)\n"), String::new());
    for hot in fs::read_to_string(HOT_CODE)?.lines().filter(|line| !line.starts_with('#')) {
        let _ = if hot.ends_with(".o") {
            writeln!(code, "*.a:{hot}(.text .text.*)").and(writeln!(data, "*.a:{hot}(.rodata)"))
        } else {
            writeln!(code, "*(.text.{hot} .text.unlikely.{hot})")
                .and(writeln!(data, "*(.rodata.{hot} .rodata.unlikely.{hot})"))
        };
    }
    let script = directory.join("hot.ld");
    let place = |kind: &str, parts: &str| {
        format!("SECTIONS {{ .{kind}.hot : {{\n{parts}}} }} INSERT BEFORE .{kind};\n")
    };
    fs::write(&script, place("text", &code) + &place("rodata", &data))?;
    link_argument(&format!("-T{}", script.display()));
    Ok(())
}
