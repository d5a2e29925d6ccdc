//! The `assay-diff` command.

fn main() -> std::process::ExitCode {
    assay_diff::run_command_line()
}
