//! Makes glibc give freed memory back. By itself it keeps, in each of many arenas, the most that was ever needed.

#![allow(unsafe_code)]

use std::thread;
use std::time::Duration;

/// Above a body's chunk, which is reused too often to map anew each time.
const LARGE: libc::c_int = 1 << 20;
const TRIM_EVERY: Duration = Duration::from_secs(5);

/// Call it before any other thread starts.
pub fn keep_lean() {
    // SAFETY: it takes plain numbers, and no other thread is allocating yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE);
        libc::mallopt(libc::M_TRIM_THRESHOLD, LARGE);
    }
    let trim = || {
        loop {
            thread::sleep(TRIM_EVERY);
            // SAFETY: it takes a plain number, and locks each arena itself.
            unsafe { libc::malloc_trim(0) };
        }
    };
    cairn::base::threads::spawn("trimmer", trim).ok();
}
