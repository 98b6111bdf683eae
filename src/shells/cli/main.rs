fn main() -> std::process::ExitCode {
    spinlabel::run_command(std::env::args_os()).into()
}
