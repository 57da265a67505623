#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator;

fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    allocator::keep_lean();
    cairn::cli::run()
}
