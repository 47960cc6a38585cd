//! Ctrl-C, `kill` and a closed terminal end demur as they end any program, once its temporary files are gone.

use std::ffi::c_int;
use std::io;
use std::sync::atomic::Ordering;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Starts the thread that waits for these signals.
pub(crate) fn watch() -> io::Result<()> {
    // `nohup`, and a script's `&`, start a program with a signal ignored so that it outlives that signal.
    let watched: Vec<_> =
        [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)).collect();
    let mut signals = Signals::new(&watched)?;
    std::thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            demur_data::files::discard_unfinished();
            // Dying of the signal itself tells a shell's loop to stop too, which an exit status would not.
            _ = signal_hook::low_level::emulate_default_handler(signal);
            std::process::exit(128 + signal);
        }
    })?;
    for signal in watched {
        signal_hook::flag::register(signal, demur_data::files::ending_flag())?;
    }
    Ok(())
}

/// Never returns once a signal has come, so that the errors which it caused are not taken for the outcome.
pub(crate) fn wait_if_ending() {
    while demur_data::files::ending_flag().load(Ordering::SeqCst) {
        std::thread::park();
    }
}

#[allow(unsafe_code, reason = "neither std nor signal-hook can ask for a signal's action")]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only writes the present one there.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
