fn main() -> std::process::ExitCode {
    spinlabel::cli::run(std::env::args_os()).into()
}
