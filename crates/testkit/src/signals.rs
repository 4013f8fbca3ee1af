//! Asks a process that a `Scout` started to stop.
//!
//! On Windows both ways are Ctrl+Break, the only event that can be sent to one process group. Python sends it, so
//! there they need the helpers.

use std::process::Command;

/// Does what Ctrl+C does.
pub fn interrupt(process: u32) {
    send("INT", process);
}

/// Does what a service manager does.
pub fn terminate(process: u32) {
    send("TERM", process);
}

fn send(signal: &str, process: u32) {
    let (program, script) = if cfg!(windows) {
        (crate::helper("python"), format!("import os, signal; os.kill({process}, signal.CTRL_BREAK_EVENT)"))
    } else {
        ("sh".into(), format!("kill -{signal} {process}"))
    };
    assert!(Command::new(program).args(["-c", &script]).status().expect("the sender starts").success());
}
